import { Redis } from 'ioredis';
import { CircuitBreakerRegistry, CircuitOptionsError } from 'ofetch-breaker';
import { RedisFleet } from 'ofetch-breaker/redis';
import { createClient } from 'redis';
import * as redis4 from 'redis-4';
import {
  connections,
  errors,
  key,
  LONG,
  noticed,
  openFleet,
  scenario,
  states,
  until,
} from './support/scenario';

/** Two fleets on one server, which give a circuit of the same name opposite commands. */
async function expectApart(bed, options, otherOptions) {
  const ours = await bed.members(2, options);
  const theirs = await bed.members(2, otherOptions);
  theirs[0].close();
  ours[0].isolate();
  for (const fleet of [ours, theirs]) await bed.quiesce(fleet);
  expect(await states([...ours, ...theirs])).toEqual(['isolated', 'isolated', 'closed', 'closed']);
  expect([...ours, ...theirs].flatMap(errors)).toEqual([]);
}

describe('new RedisFleet()', () => {
  const registry = new CircuitBreakerRegistry();

  it('takes either client, and sends nothing before start()', () => {
    const [ioredis, nodeRedis] = [new Redis({ lazyConnect: true }), createClient()];
    new RedisFleet(registry, { client: ioredis });
    new RedisFleet(registry, { client: nodeRedis, prefix: 'shop' });
    expect([ioredis.status, nodeRedis.isOpen]).toEqual(['wait', false]);
  });

  it.each([
    ['client', () => redis4.createClient()],
    ['client in legacyMode', () => redis4.createClient({ legacyMode: true })],
    ['cluster', () => redis4.createCluster({ rootNodes: [] })],
  ])("refuses node-redis 4's %s, and names the versions that work", (_, make) => {
    expect(() => new RedisFleet(registry, { client: make() })).toThrow('node-redis 5 or later');
  });

  it('names every problem of its arguments', () => {
    const make = () =>
      new RedisFleet({} as never, { client: 'redis://', prefix: '', ttl: 1 } as never);
    expect(make).toThrow(CircuitOptionsError);
    expect(make).toThrow(/registry must.*client must.*prefix must.*"ttl" is not/s);
    expect(() => new RedisFleet(registry, undefined as never)).toThrow(CircuitOptionsError);
  });
});

describe('the client', () => {
  const KINDS = [
    'ioredis cluster',
    'node-redis cluster',
    'ioredis-5',
    'node-redis-5',
    'node-redis pool',
    'node-redis-5 pool',
  ];

  scenario.with(...KINDS)('may be a cluster, a pool or of version 5', async (bed) => {
    const members = await bed.processes(2, { circuit: { breakDuration: 2000 } });
    await openFleet(bed, members);
    bed.origin.answer = () => 200;
    await until(async () => (await members[1].call()) === 'ok');
    await bed.reach(members, 'closed');

    await members[0].isolate();
    members.push(...(await bed.processes(1)));
    await bed.reach(members, 'isolated');
    expect(members.flatMap(errors)).toEqual([]);
    expect(await Promise.all(members.map((member) => member.leave()))).toEqual([0, 0, 0]);
  });

  scenario.once('may be of the other package than the rest of the fleet', async (bed) => {
    const circuit = { breakDuration: LONG };
    const members = await bed.members(1, { circuit, kind: 'node-redis' });
    members.push(...(await bed.members(2, { circuit, isTimeStopped: true })));
    await openFleet(bed, members);
    expect(await members[2].call()).toBe('refused');
  });

  scenario.once('may have lazyConnect, and no offline queue', async (bed) => {
    const clientOptions = { lazyConnect: true, enableOfflineQueue: false };
    const members = await bed.members(2, { clientOptions });
    members[0].isolate();
    await bed.reach(members, 'isolated');
    expect(members.flatMap(errors)).toEqual([]);
  });

  scenario.with(
    'node-redis',
    'node-redis-5',
    'node-redis pool',
  )('may have a client-side cache, which does not hide a frozen Redis', async (bed) => {
    const members = await bed.members(2, { clientOptions: { RESP: 3, clientSideCache: {} } });
    await bed.quiesce(members);
    const { evalsha } = await bed.redis.commandCounts();
    await until(async () => (await bed.redis.commandCounts()).evalsha >= evalsha + 4);
    expect(members.flatMap(errors)).toEqual([]);

    bed.redis.freeze();
    await noticed(members);
    expect(errors(members[0])).toEqual([expect.stringContaining('Redis did not answer')]);
    bed.redis.thaw();
  });

  scenario.once('may have a keyPrefix, which sets its fleet apart', async (bed) => {
    await expectApart(bed, { clientOptions: { keyPrefix: 'shop:' } }, {});
    expect(await bed.redis.send('EXISTS', `shop:${key(`circuit:${bed.origin.url}`)}`)).toBe(1);
  });

  scenario('may use another database, which sets its fleet apart', async (bed) => {
    await expectApart(bed, { clientOptions: { db: 1, database: 1 } }, {});
  });

  scenario.once('may serve fleets with different prefixes', async (bed) => {
    await expectApart(bed, { prefix: 'shop' }, { prefix: 'blog' });
    const keys: string[] = await bed.redis.send('KEYS', '*');
    expect(new Set(keys.map((it) => it.split(':')[0]))).toEqual(new Set(['shop', 'blog']));
  });
});

describe('stop()', () => {
  scenario('closes the connection that the fleet opened, and no other', async (bed) => {
    const [member] = await bed.members(1);
    await member.fleet.start();
    expect(await connections(bed)).toBe(3);

    await Promise.all([member.fleet.stop(), member.fleet.stop()]);
    await until(async () => (await connections(bed)) === 2);
    expect(await member.client.ping()).toBe('PONG');
    expect(errors(member)).toEqual([]);
  });

  scenario('leaves no connection behind, even while that is being opened', async (bed) => {
    const [member] = await bed.members(1);
    const duplicate = member.client.duplicate.bind(member.client);
    for (let turns = 0; turns < 10; turns++) {
      await member.fleet.stop();
      await new Promise<void>((subscribing) => {
        member.client.duplicate = (...args) => {
          subscribing();
          return duplicate(...args);
        };
        void member.fleet.start();
      });
      for (let turn = 0; turn < turns; turn++) await new Promise(setImmediate);
    }
    await member.fleet.stop();
    await until(async () => (await connections(bed)) === 2);
    expect(errors(member)).toEqual([]);
  });

  scenario.once('makes circuits local, until start() joins again', async (bed) => {
    const members = await bed.members(3);
    const [left, ...rest] = members;
    await left.fleet.stop();
    left.isolate('mine');
    rest[0].isolate('theirs');
    await bed.quiesce(rest);
    expect(left.snapshot('theirs').state).toBe('closed');

    await left.join();
    await bed.quiesce(members);
    expect(left.snapshot('theirs').state).toBe('isolated');
    expect(await states(members, 'mine')).toEqual(['isolated', 'closed', 'closed']);
  });

  scenario('lets a process exit from the middle of an outage', async (bed) => {
    const members = await bed.processes(2, { circuit: { breakDuration: LONG } });
    await openFleet(bed, members);
    expect(await Promise.all(members.map((member) => member.leave()))).toEqual([0, 0]);
  });

  scenario('lets a process exit while Redis is frozen', async (bed) => {
    const [member] = await bed.processes(1);
    bed.redis.freeze();
    await member.isolate();
    expect(await member.leave()).toBe(0);
  });
});
