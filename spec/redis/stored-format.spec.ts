import format1 from './fixtures/format-1.json';
import {
  calls,
  errors,
  key,
  LONG,
  openFleet,
  scenario,
  states,
  stored,
  until,
} from './support/scenario';

const circuit = { breakDuration: LONG };
const CHANNEL = 'ofetch-breaker:changes';
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g;

async function plant(bed, name: string, text: string) {
  await bed.redis.send('SET', key(`circuit:${name}`), text);
  await bed.redis.send('ZADD', key('index'), '+inf', name);
}

async function lifetimes(bed) {
  const keys: string[] = await bed.redis.send('KEYS', '*');
  return Object.fromEntries(
    await Promise.all(keys.map(async (it) => [it, await bed.redis.send('PTTL', it)])),
  ) as Record<string, number>;
}

describe('what the fleet stores', () => {
  // What would otherwise have run out is dated 2100 in the fixture.
  scenario('values of format 1 are read', async (bed) => {
    for (const command of format1.stored) await bed.redis.send(...command);
    const member = bed.member();
    const stateOf = (name: string) => member.snapshot(name).state;
    const trip = (name: string) => {
      member.registry
        .circuit(name, { ...circuit, threshold: 1 })
        .acquire()
        .fail(new Error('down'));
    };
    trip('closed');
    trip('recovered');
    await member.join();

    expect(['closed', 'recovered', 'down', 'isolated'].map(stateOf)).toEqual([
      'closed',
      'closed',
      'open',
      'isolated',
    ]);
    expect(await member.fleet.list()).toEqual([
      {
        name: 'down',
        state: 'open',
        since: 1798761600000,
        retryAfter: expect.any(Number),
        reason: 'failures',
      },
      { name: 'isolated', state: 'isolated', since: 1798761600000, reason: 'manual' },
    ]);
    trip('reported');
    expect(await until(() => stored(bed, 'reported'))).toHaveProperty('outage');
    expect(errors(member)).toEqual([]);
  });

  scenario('a message of format 1 is read', async (bed) => {
    for (const command of format1.stored) await bed.redis.send(...command);
    const [member] = await bed.members(1);
    member.registry.circuit('published');
    await bed.redis.send('PUBLISH', CHANNEL, format1.message);
    await until(() => member.events.length > 0);
    expect(member.events[0]).toMatchObject({ type: 'opened', name: 'published', manual: true });
  });

  scenario(
    'only names, states, counts, times, ids and the class of an error are written, each value under the version',
    async (bed) => {
      const members = await bed.members(2, { circuit: { breakDuration: 1 } });
      const fail = ({ registry }, name: string) => {
        const circuit = registry.circuit(name);
        while (circuit.state === 'closed') circuit.acquire().fail(new Error('password=hunter2'));
      };
      members[0].isolate('db');
      fail(members[0], 'local');
      for (const member of members) fail(member, 'down');
      await until(() => stored(bed, 'down'));

      const keys = ['version', 'circuit:db', 'circuit:down', 'reports:local'].map(key);
      expect((await bed.redis.send('KEYS', '*')).sort()).toEqual([key('index'), ...keys].sort());
      const texts: string[] = await bed.redis.send('MGET', ...keys);
      const [v, id, n] = [1, 'id', expect.any(Number)];
      expect(texts.map((text) => JSON.parse(text.replace(UUID, id)))).toEqual([
        { v, history: id, changes: 2 },
        { v, name: 'db', revision: n, command: { id, state: 'isolated', at: n } },
        {
          v,
          name: 'down',
          revision: n,
          expiresAt: n,
          outage: {
            since: n,
            failedProbes: 0,
            breakEndsAt: n,
            lapsesAt: n,
            probedAt: n,
            queue: [id, id],
            reason: 'failures',
            lastHandled: 'Error',
          },
        },
        {
          v,
          by: { id: { streak: 5, calls: 5, tripped: true, brief: expect.any(Boolean), at: n } },
        },
      ]);
    },
  );

  scenario.once('every key expires, unless a circuit is isolated', async (bed) => {
    const members = await bed.members(2, { circuit });
    const [a, b] = members;
    const immortal = async () =>
      Object.entries(await lifetimes(bed))
        .filter(([, ms]) => ms < 0)
        .map(([name]) => name)
        .sort();
    bed.origin.answer = () => 503;
    await calls(a, 5);
    await calls(b, 5);
    await calls(a, 2, 'method');
    await until(async () => (await bed.redis.send('KEYS', '*')).length === 4);
    expect(await immortal()).toEqual([]);

    a.isolate('db');
    await bed.reach(members, 'isolated', 'db');
    expect(await immortal()).toEqual(['circuit:db', 'index', 'version'].map(key));
    a.close('db');
    await bed.reach(members, 'closed', 'db');
    expect(await immortal()).toEqual([]);
    expect(Math.max(...Object.values(await lifetimes(bed)))).toBeLessThan(86_401_000);
  });

  scenario.once(
    'keys that expire are no trouble, and the fleet carries on from nothing',
    async (bed) => {
      const members = await bed.members(2, { circuit: { breakDuration: 1 } });
      bed.origin.answer = () => 503;
      for (const member of members) await calls(member, 5);
      await until(() => stored(bed));
      await until(async () => (await bed.redis.send('DBSIZE')) === 0, 40_000);

      await bed.quiesce(members);
      expect(members.flatMap(errors)).toEqual([]);
    },
  );

  scenario('names with any characters travel unchanged', async (bed) => {
    const members = await bed.members(2);
    const names = ['{a}:"b"\\', 'é 漢 😀', 'line\nbreak', '__proto__', '42'];
    for (const name of names) members[0].isolate(name);
    members.push(...(await bed.members(1)));
    for (const name of names) await bed.reach(members, 'isolated', name);
  });
});

describe('what the fleet cannot read', () => {
  const MALFORMED = {
    text: 'password=hunter2',
    array: '[]',
    bare: '{"v":1}',
    command: '{"v":1,"name":"command","revision":1,"command":{"id":"a","state":"ajar","at":1}}',
    outage: '{"v":1,"name":"outage","revision":1,"outage":{"lapsesAt":4102444800000}}',
    null: '{"v":1,"name":"null","revision":1,"command":null}',
  };

  scenario(
    'a malformed record is skipped, reported once, and gives way to an outage or a command',
    async (bed) => {
      const names = Object.keys(MALFORMED);
      for (const [name, text] of Object.entries(MALFORMED)) {
        await plant(bed, `${name}-fails`, text);
        await plant(bed, `${name}-isolated`, text);
      }
      const members = await bed.members(3, { circuit: { ...circuit, threshold: 1 } });

      for (const name of names) {
        expect(await states(members, `${name}-fails`)).toEqual(Array(3).fill('closed'));
        for (const { registry } of members.slice(1)) {
          registry.circuit(`${name}-fails`).acquire().fail(new Error('down'));
        }
        members[1].isolate(`${name}-isolated`);
        await bed.reach(members, 'open', `${name}-fails`);
        await bed.reach(members, 'isolated', `${name}-isolated`);
      }
      const reports = Array(2 * names.length).fill('Skipped a malformed fleet record');
      expect(members.map(errors)).toEqual([reports, reports, reports]);
    },
  );

  scenario(
    'a record of an unknown version is reported and left alone, and its circuit is local',
    async (bed) => {
      const text = '{"v":2,"command":{"id":"a","state":"isolated","at":1}}';
      await plant(bed, bed.origin.url, text);
      const members = await bed.processes(2, { circuit });
      expect(await members[0].call()).toBe('ok');
      await members[0].isolate();
      await bed.quiesce(members);

      expect(await states(members)).toEqual(['isolated', 'closed']);
      expect(await bed.redis.send('GET', key(`circuit:${bed.origin.url}`))).toBe(text);
      expect(errors(members[0])).toEqual(['Skipped a fleet record of unknown format version 2']);
    },
  );

  scenario('a malformed or unknown-version message is skipped and reported', async (bed) => {
    const members = await bed.processes(2);
    for (const text of ['{', 'null', '{"v":1,"record":{}}', '{"v":2}']) {
      await bed.redis.send('PUBLISH', CHANNEL, text);
    }
    await bed.quiesce(members);
    expect(errors(members[0])).toEqual([
      ...Array(3).fill('Skipped a malformed fleet message'),
      'Skipped a fleet message of unknown format version 2',
    ]);
  });

  scenario.once(
    'a record, name or message past the limits is skipped and reported',
    async (bed) => {
      const isolation = (name: string, more = {}) =>
        JSON.stringify({
          v: 1,
          name,
          revision: 1,
          command: { id: 'a', state: 'isolated', at: 1 },
          ...more,
        });
      const long = 'n'.repeat(1025);
      await plant(bed, 'large', isolation('large', { more: 'x'.repeat(1_000_000) }));
      await plant(bed, long, isolation(long));
      await plant(bed, long.slice(1), isolation(long.slice(1)));
      const members = await bed.members(2);
      await bed.redis.send('PUBLISH', CHANNEL, ' '.repeat(20_000));
      await bed.quiesce(members);

      expect(errors(members[0]).sort()).toEqual([
        'Skipped a fleet message of over 16384 bytes',
        'Skipped a fleet record of over 16384 bytes',
        'Skipped a malformed fleet record',
      ]);
      expect(await states(members, long.slice(1))).toEqual(['isolated', 'isolated']);
      expect(await states(members, 'large')).toEqual(['closed', 'closed']);
      members[0].isolate('large');
      await bed.reach(members, 'isolated', 'large');
    },
  );

  for (const junk of [
    'junk',
    '{"v":2,"history":"a","changes":1}',
    '{"v":1,"history":"","changes":-1.5,"by":{"a":1,"b":{"at":4102444800000}}}',
  ]) {
    scenario.once(`a version or reports that hold ${junk} are written afresh`, async (bed) => {
      await bed.redis.send('SET', key('version'), junk);
      await bed.redis.send('SET', key(`reports:${bed.origin.url}`), junk);
      const members = await bed.members(3, { circuit });
      await openFleet(bed, members);
      expect(JSON.parse(await bed.redis.send('GET', key('version'))).history).toMatch(UUID);
    });
  }
});
