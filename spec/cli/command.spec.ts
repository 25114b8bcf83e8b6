import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { key, LONG, openFleet, scenario, stored, until } from '../redis/support/scenario';

const COMMAND = join(__dirname, '../../dist/cli/index.mjs');
const PASSWORD = 'hunter2-hunter2';

const projects = mkdtempSync(join(tmpdir(), 'fleet-command-'));
afterAll(() => rmSync(projects, { recursive: true }));

/** A project that has this Redis client and no other. */
function projectWith(client?: string) {
  const dir = mkdtempSync(join(projects, 'project-'));
  mkdirSync(join(dir, 'node_modules'));
  if (client) {
    const from = dirname(require.resolve(`${client}/package.json`));
    symlinkSync(from, join(dir, 'node_modules', client.replace(/-\d$/, '')));
  }
  return dir;
}

/** Starts the built command. Its environment has no `REDIS_URL` unless `env` does. */
function start(args: string[], { cwd = projectWith('ioredis'), env = {} } = {}) {
  const child = spawn(process.execPath, [COMMAND, ...args], { cwd, env });
  const output = { stdout: '', stderr: '' };
  child.stdout.on('data', (chunk) => (output.stdout += chunk));
  child.stderr.on('data', (chunk) => (output.stderr += chunk));
  return { child, output, ended: once(child, 'close').then(([code]) => ({ code, ...output })) };
}

const urlOf = ({ port }, login = '') => `redis://${login}127.0.0.1:${port}`;
const run = (bed, ...args: string[]) => start(['--redis', urlOf(bed.redis), ...args]).ended;

describe('the command', () => {
  scenario.once('refuses node-redis 4, and names the versions that work', async (bed) => {
    const args = ['isolate', 'db', '--redis', urlOf(bed.redis)];
    expect(await start(args, { cwd: projectWith('redis-4') }).ended).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(/redis is too old.*node-redis 5 or later\n$/),
    });
    expect(await bed.redis.send('DBSIZE')).toBe(0);
  });

  for (const client of ['ioredis', 'redis', 'ioredis-5', 'redis-5']) {
    scenario.once(`isolates, lists and closes in a project that has ${client}`, async (bed) => {
      const members = await bed.members(1, { prefix: 'shop' });
      const where = { cwd: projectWith(client), env: { REDIS_URL: urlOf(bed.redis) } };
      const ask = (...args: string[]) => start([...args, '--prefix', 'shop'], where).ended;

      expect(await ask('isolate', 'db')).toEqual({
        code: 0,
        stdout: expect.stringMatching(/^"db" is isolated\. The fleet had no record of that name/),
        stderr: '',
      });
      await bed.reach(members, 'isolated', 'db');
      expect(JSON.parse((await ask('status', '--json')).stdout)).toEqual(
        await members[0].fleet.list(),
      );
      expect(await ask('close', 'db')).toEqual({
        code: 0,
        stdout: '"db" is closed.\n',
        stderr: '',
      });
      await bed.reach(members, 'closed', 'db');
    });
  }

  for (const client of ['ioredis', 'redis']) {
    const cwd = projectWith(client);

    scenario.once(
      `says why Redis has not confirmed, and not the password, with ${client}`,
      async (bed) => {
        const isolate = (url: string) => start(['isolate', 'db', '--redis', url], { cwd }).ended;
        const failure = (why: string) => ({
          code: 1,
          stdout: '',
          stderr: expect.stringMatching(
            `^ofetch-breaker: Redis has not confirmed that "db" is isolated.*${why}`,
          ),
        });
        await bed.redis.send(
          'ACL',
          'SETUSER',
          'reader',
          'on',
          `>${PASSWORD}`,
          '~*',
          '+@read',
          '+info',
          '+ping',
        );
        const results = [
          await isolate(urlOf(bed.redis, `nobody:${PASSWORD}@`)),
          await isolate(urlOf(bed.redis, `reader:${PASSWORD}@`)),
          await isolate(`${urlOf(bed.redis)}/99`),
        ];
        expect(await bed.redis.send('DBSIZE')).toBe(0);
        bed.redis.freeze();
        results.push(await isolate(urlOf(bed.redis)));
        await bed.redis.kill();
        results.push(await isolate(urlOf(bed.redis, `:${PASSWORD}@`)));

        expect(results).toEqual(
          ['WRONGPASS', 'NOPERM', 'ERR', 'ETIMEDOUT', 'ECONNREFUSED'].map(failure),
        );
        expect(JSON.stringify(results)).not.toContain(PASSWORD);
      },
    );

    scenario.with('ioredis cluster')(`takes any node of a cluster, with ${client}`, async (bed) => {
      for (const [index, node] of bed.servers.entries()) {
        const args = ['isolate', `db-${index}`, '--json', '--redis', urlOf(node)];
        const { stdout } = await start(args, { cwd }).ended;
        expect(JSON.parse(stdout)).toEqual({
          name: `db-${index}`,
          state: 'isolated',
          known: false,
        });
      }
      expect(await bed.member().fleet.list()).toHaveLength(3);
    });
  }

  scenario.once('prints an aligned table, in which names stay text', async (bed) => {
    expect((await run(bed, 'status')).stdout).toBe(
      'No circuit is isolated or in a fleet-wide outage.\n',
    );
    const members = await bed.members(2, { circuit: { breakDuration: LONG, threshold: 1 } });
    for (const name of ['a\u001b[2J\nforged  open', 'Rates.quote', '支付'])
      members[0].isolate(name);
    for (const { registry } of members) {
      registry
        .circuit('mail')
        .acquire()
        .fail(Object.assign(new Error(PASSWORD), { code: 'ECONNRESET' }));
    }
    await until(() => stored(bed, 'mail'));

    const { stdout } = await run(bed, 'status');
    expect(
      stdout.replace(/\d{4}-\S+Z/g, '2000-01-01T00:00:00Z').replace(/\d{3}\.\d s/, '600.0 s'),
    ).toBe(
      String.raw`NAME                        STATE     SINCE                 RETRY IN  REASON    LAST FAILURE
Rates.quote                 isolated  2000-01-01T00:00:00Z  -         manual    -
"a\u001b[2J\nforged  open"  isolated  2000-01-01T00:00:00Z  -         manual    -
mail                        open      2000-01-01T00:00:00Z  600.0 s   failures  Error ECONNRESET
支付                        isolated  2000-01-01T00:00:00Z  -         manual    -
`,
    );
  });

  scenario.once('ends an outage with close', async (bed) => {
    const members = await bed.members(2, { circuit: { breakDuration: LONG } });
    await openFleet(bed, members);
    expect((await run(bed, 'close', bed.origin.url)).code).toBe(0);
    await bed.reach(members, 'closed');
  });

  scenario.once('takes an origin as a registry does, however it is written', async (bed) => {
    const members = await bed.members(1);
    expect((await run(bed, 'isolate', 'HTTPS://A.test:443/')).stdout).toMatch(
      /^"https:\/\/a\.test" is isolated/,
    );
    await bed.reach(members, 'isolated', 'https://a.test');
    expect((await run(bed, 'close', 'https://a.test/')).stdout).toBe(
      '"https://a.test" is closed.\n',
    );
    await bed.reach(members, 'closed', 'https://a.test');
    expect(await stored(bed, 'https://a.test/')).toBeNull();
  });

  scenario.once('closes an isolation that was stored under an origin with a slash', async (bed) => {
    const name = 'https://a.test/';
    const record = { v: 1, name, revision: 1, command: { id: 'a', state: 'isolated', at: 1 } };
    await bed.redis.send('SET', key(`circuit:${name}`), JSON.stringify(record));
    await bed.redis.send('ZADD', key('index'), '+inf', name);
    expect((await run(bed, 'status')).stdout).toContain(name);

    await run(bed, 'close', name);

    expect((await run(bed, 'status', '--json')).stdout).toBe('[]\n');
  });

  scenario.once('replaces a malformed record, and fails on one of a later format', async (bed) => {
    await bed.redis.send(
      'MSET',
      key('circuit:a'),
      '{"v":1,"revision":1,"outage":7}',
      key('circuit:b'),
      '{"v":2}',
    );
    expect((await run(bed, 'isolate', 'a')).code).toBe(0);
    expect(await run(bed, 'isolate', 'b')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('unknown format version 2'),
    });
  });

  scenario.once("reaches a fleet that has ioredis's keyPrefix", async (bed) => {
    const members = await bed.members(1, { clientOptions: { keyPrefix: 'shop:' } });
    await run(bed, 'isolate', 'db', '--prefix', 'shop:ofetch-breaker');
    await bed.reach(members, 'isolated', 'db');
  });

  scenario.once('with --watch prints each change, and outlasts a restart of Redis', async (bed) => {
    const [member] = await bed.members(1);
    const { child, output, ended } = start([
      'status',
      '--watch',
      '--json',
      '--redis',
      urlOf(bed.redis),
    ]);
    const lists = () =>
      output.stdout
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line).map(({ name }) => name));
    try {
      await until(() => lists().length === 1);
      member.isolate('db');
      await until(() => lists().length === 2);
      expect(lists()).toEqual([[], ['db']]);

      await bed.redis.kill();
      await until(() => output.stderr.includes('Still trying'));
      await bed.redis.boot();
      member.isolate('mail');
      await until(() => lists().at(-1).join() === 'db,mail');
    } finally {
      child.kill();
      await ended;
    }
  });

  scenario.once('names the packages that it needs, in a project that has neither', async (bed) => {
    expect(
      await start(['status', '--redis', urlOf(bed.redis)], { cwd: projectWith() }).ended,
    ).toEqual({
      code: 1,
      stdout: '',
      stderr: 'ofetch-breaker: Run this in a project that has ioredis or redis installed\n',
    });
  });

  it.each([
    [[], 'must be status, isolate or close'],
    [['status'], '--redis <url> or REDIS_URL'],
    [['status', 'db'], 'takes no name'],
    [['isolate'], 'takes one name'],
    [['isolate', `redis://:${PASSWORD}@host`], 'goes after --redis'],
    [['isolate', 'a', 'b'], 'takes one name'],
    [['close', 'n'.repeat(1025)], 'at most 1024 characters'],
    [['close', 'db', '--watch'], 'with status only'],
    [['status', '--prefix', ''], '--prefix must be'],
    [['status', '--force'], '--force'],
    [['status', '--redis', `user:${PASSWORD}@host`], 'must have the form'],
    [[`redis://:${PASSWORD}@host`], 'must be status'],
  ])('refuses wrong arguments (%#) with the usage', async (args, message) => {
    const { code, stdout, stderr } = await start(args, { cwd: projectWith() }).ended;
    expect([code, stdout]).toEqual([2, '']);
    expect(stderr.split('\n')[0]).toContain(message);
    expect(stderr).toContain('Usage:');
    expect(stderr).not.toContain(PASSWORD);
  });

  it('prints the usage for --help', async () => {
    expect(await start(['--help']).ended).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^Usage:/),
    });
  });
});
