import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { errors, noticed, openFleet, scenario, until } from './support/scenario';

const PASSWORD = 'hunter2-hunter2';
const options = { prefix: 'orders', clientOptions: { username: 'orders', password: PASSWORD } };
const EVERY_CLIENT = scenario.with('ioredis', 'ioredis-5', 'node-redis', 'node-redis-5');

/** Makes the user that docs/fleet.md describes, and then changes its rights by `more`. */
function addUser(bed, ...more: string[]) {
  const page = readFileSync(join(__dirname, '../../docs/fleet.md'), 'utf8');
  const [, rules] = /^ACL SETUSER orders on >\S+ ([^`]+)/m.exec(page)!;
  const rights = rules.trim().split(/\s+/);
  return bed.redis.send('ACL', 'SETUSER', 'orders', 'on', `>${PASSWORD}`, ...rights, ...more);
}

async function connectionsMade(bed) {
  return Number(/total_connections_received:(\d+)/.exec(await bed.redis.send('INFO', 'stats'))![1]);
}

describe("Redis's ACL", () => {
  EVERY_CLIENT('needs no more rights than the docs give', async (bed) => {
    await addUser(bed);
    const members = await bed.members(2, { ...options, circuit: { breakDuration: 300 } });
    await openFleet(bed, members);
    expect(await members[0].fleet.list()).not.toEqual([]);
    bed.origin.answer = () => 200;
    await until(async () => (await members[0].call()) === 'ok');
    await bed.reach(members, 'closed');
    expect(members.flatMap(errors)).toEqual([]);
  });

  for (const [lacking, granted] of [
    ['resetchannels', 'allchannels'],
    ['-evalsha', '+evalsha'],
  ]) {
    scenario(
      `with ${lacking}, is named once, tried ever less often, and obeyed when it changes`,
      async (bed) => {
        await addUser(bed, lacking);
        const member = bed.member(options);
        await member.start();
        await noticed([member]);
        const before = await connectionsMade(bed);
        // Redis's log has one entry for denials of the same kind, with their count and the age of the latest.
        const denials = async () => {
          const log = await bed.redis.send('ACL', 'LOG');
          const entry = log.find((it) => /evalsha|changes/.test(`${it}`));
          return { count: entry[1], age: Number(entry[entry.indexOf('age-seconds') + 1]) };
        };
        await until(async () => (await denials()).age > 3);

        expect((await denials()).count).toBeLessThanOrEqual(4);
        expect((await connectionsMade(bed)) - before).toBeLessThanOrEqual(3);
        expect(errors(member)).toEqual([expect.stringContaining("Redis's ACL denies")]);
        await bed.redis.send('ACL', 'SETUSER', 'orders', granted);
        await member.join();
      },
    );
  }

  EVERY_CLIENT('may reject a new connection, and the error event has no password', async (bed) => {
    await addUser(bed);
    const member = bed.member(options);
    const heard: unknown[] = [];
    member.registry.on('error', (event) => heard.push(event));
    await member.client.ping();
    await bed.redis.send('ACL', 'SETUSER', 'orders', 'resetpass', '>rotated');

    await member.start();
    await noticed([member]);
    expect(errors(member)).toEqual([expect.stringContaining('WRONGPASS')]);
    expect(inspect(heard, { depth: null, showHidden: true })).not.toContain(PASSWORD);
  });
});
