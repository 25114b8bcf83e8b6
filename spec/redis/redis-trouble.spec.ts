import {
  calls,
  key,
  noticed,
  errors,
  LONG,
  openFleet,
  scenario,
  states,
  stored,
  transitions,
  until,
} from './support/scenario';

const circuit = { breakDuration: LONG };
const TROUBLE = expect.stringContaining('circuits decide locally');

/** Disconnects an ioredis member alone, and resolves to the function that lets it back. */
async function cutOff(member) {
  member.client.disconnect();
  await noticed([member]);
  return () => member.client.connect();
}

describe('trouble with Redis', () => {
  for (const [how, begin, end] of [
    ['down', 'kill', 'boot'],
    ['frozen', 'freeze', 'thaw'],
  ]) {
    scenario(
      `while it is ${how}, processes decide locally, say so once, and come back`,
      async (bed) => {
        const members = await bed.processes(2, { circuit: { breakDuration: 1000 } });
        await openFleet(bed, members);
        await bed.redis[begin]();

        bed.origin.answer = () => 200;
        for (const member of members) await until(async () => (await member.call()) === 'ok');
        for (const member of members) expect(await calls(member, 5)).toEqual(Array(5).fill('ok'));
        bed.origin.answer = () => 503;
        expect(await calls(members[0], 5, 'plain')).toEqual(Array(5).fill('failed'));
        expect(await states(members, 'db')).toEqual(['open', 'closed']);

        await noticed(members);
        await bed.redis[end]();
        await bed.quiesce(members);
        expect(await states(members)).toEqual(['closed', 'closed']);
        expect(members.map(errors)).toEqual([[TROUBLE], [TROUBLE]]);
      },
    );

    scenario(`start() resolves while it is ${how}, and the process joins later`, async (bed) => {
      const [operator] = await bed.members(1);
      operator.isolate('db');
      await until(() => stored(bed, 'db'));
      await bed.redis[begin]();

      const booting = bed.process();
      await booting.start();
      expect(await booting.call()).toBe('ok');
      await noticed([booting]);
      await bed.redis[end]();
      await bed.reach([booting], 'isolated', 'db');
      expect(errors(booting)).toEqual([TROUBLE]);
    });
  }

  scenario('after a flush, the survivors put back their commands and their outage', async (bed) => {
    const members = await bed.processes(2, { circuit });
    await members[0].isolate('db');
    await openFleet(bed, members);
    await bed.redis.send('FLUSHALL');

    await noticed(members);
    await until(async () => (await stored(bed))?.outage);
    expect(await bed.member().fleet.list()).toEqual(
      expect.arrayContaining(
        [
          { name: 'db', state: 'isolated' },
          { name: bed.origin.url, state: 'open' },
        ].map((it) => expect.objectContaining(it)),
      ),
    );
    expect(members.map(errors)).toEqual([[TROUBLE], [TROUBLE]]);
  });

  scenario('a restart from an old dump brings back no isolation and no outage', async (bed) => {
    const members = await bed.members(3, { circuit: { breakDuration: 2000 } });
    const [a, b] = members;
    a.isolate('reopened');
    a.close('shut');
    await openFleet(bed, members);
    await bed.redis.send('SAVE');

    b.close('reopened');
    b.isolate('shut');
    bed.origin.answer = () => 200;
    await until(async () => (await a.call()) === 'ok');
    await bed.quiesce(members);
    const before = members.map(transitions);
    await bed.redis.kill();
    await bed.redis.boot();
    await bed.quiesce(members);

    expect(members.map(transitions)).toEqual(before);
    const [newcomer] = await bed.members(1);
    expect(newcomer.snapshot('reopened').state).toBe('closed');
    expect(newcomer.snapshot('shut').state).toBe('isolated');
    expect(newcomer.snapshot().state).toBe('closed');
  });

  scenario.once(
    'the end of an earlier outage, from an old dump, does not end this one',
    async (bed) => {
      const members = await bed.members(2, { circuit: { breakDuration: 1000 } });
      const [a] = members;
      await openFleet(bed, members);
      bed.origin.answer = () => 200;
      await until(async () => (await a.call()) === 'ok');
      await bed.reach(members, 'closed');
      await bed.redis.send('SAVE');

      for (const { registry } of members) registry.configure(circuit);
      await openFleet(bed, members);
      const [follower] = await bed.members(1, { circuit, isTimeStopped: true });
      expect(await follower.call()).toBe('refused');
      await bed.redis.kill();
      await bed.redis.boot();
      await bed.quiesce([a, follower]);
      expect(transitions(follower)).toEqual(['opened']);
    },
  );

  scenario('failures that waited in a frozen Redis open nothing when it thaws', async (bed) => {
    const members = await bed.members(3, { circuit: { breakDuration: 1 } });
    const [a, b, idle] = members;
    await bed.quiesce(members);
    bed.redis.freeze();
    bed.origin.answer = () => 503;
    await Promise.all([calls(a, 5), calls(b, 5)]);
    await noticed(members);
    bed.origin.answer = () => 200;
    expect([await a.call(), await b.call()]).toEqual(['ok', 'ok']);

    bed.redis.thaw();
    await bed.quiesce(members);
    expect(await bed.redis.send('KEYS', `*${bed.origin.url}`)).toEqual([]);
    expect(transitions(idle)).toEqual([]);
  });

  scenario('trips from while it was down are shared if their break still runs', async (bed) => {
    const members = await bed.members(3, { circuit });
    await bed.redis.kill();
    bed.origin.answer = () => 503;
    await Promise.all(members.slice(0, 2).map((member) => calls(member, 5)));
    await bed.redis.boot();
    await bed.reach(members, 'open');
  });

  scenario('a change that was published while a subscriber was down still arrives', async (bed) => {
    const members = await bed.members(2);
    await bed.redis.send('CLIENT', 'KILL', 'TYPE', 'pubsub');
    await noticed(members);
    members[0].isolate();
    await bed.reach(members, 'isolated');

    await bed.quiesce(members);
    await bed.redis.send('CLIENT', 'KILL', 'TYPE', 'pubsub');
    await until(() => members.every((member) => errors(member).length === 2));
  });

  for (const evicted of ['circuit:db', 'index']) {
    scenario.once(
      `an isolation is put back when only its ${evicted} key is evicted`,
      async (bed) => {
        const [member] = await bed.members(1);
        member.isolate('db');
        await until(() => stored(bed, 'db'));
        await bed.redis.send('DEL', key(evicted));

        await until(() => bed.redis.send('EXISTS', key(evicted)));
        expect(errors(member)).toEqual([expect.stringContaining('Redis has lost records')]);
        await member.stop();
        const [successor] = await bed.members(1);
        expect(successor.snapshot('db').state).toBe('isolated');
      },
    );
  }

  scenario.once(
    'an isolation outlasts a rolling deploy on a full cache with allkeys-lru',
    async (bed) => {
      const [member] = await bed.members(1);
      member.isolate('db');
      await until(() => stored(bed, 'db'));
      await bed.redis.send('CONFIG', 'SET', 'maxmemory', '4mb', 'maxmemory-policy', 'allkeys-lru');
      for (let filler = 0; await bed.redis.send('EXISTS', key('circuit:db')); filler++) {
        await bed.redis.send('SET', `filler:${filler}`, 'x'.repeat(50_000));
        if (errors(member).length > 0) break;
      }
      await bed.redis.send('CONFIG', 'SET', 'maxmemory', 0);

      const [successor] = await bed.members(1);
      await bed.reach([successor], 'isolated', 'db');
      await noticed([member]);
    },
  );

  scenario.once('a change whose message is lost arrives by the heartbeat', async (bed) => {
    const members = await bed.members(2);
    await bed.quiesce(members);
    const record = {
      v: 1,
      name: 'db',
      revision: 1,
      command: { id: 'a', state: 'isolated', at: 1 },
    };
    const version = JSON.parse(await bed.redis.send('GET', key('version')));
    await bed.redis.send('SET', key('circuit:db'), JSON.stringify(record));
    await bed.redis.send('ZADD', key('index'), '+inf', 'db');
    await bed.redis.send(
      'SET',
      key('version'),
      JSON.stringify({ ...version, changes: version.changes + 1 }),
    );

    await bed.reach(members, 'isolated', 'db');
    expect(members.flatMap(errors)).toEqual([]);
  });

  describe('a command given out of touch', () => {
    scenario.once('is shared on return, unless a newer one stands', async (bed) => {
      const members = await bed.members(3);
      const [away, ...present] = members;
      const letBack = await cutOff(away);
      away.isolate('unopposed');
      away.isolate('opposed');
      await bed.quiesce(present);
      present[0].close('opposed');
      await bed.quiesce(present);

      await letBack();
      await bed.quiesce(members);
      expect(await states(members, 'unopposed')).toEqual(Array(3).fill('isolated'));
      expect(await states(members, 'opposed')).toEqual(Array(3).fill('closed'));
    });

    scenario.once('does not end an outage that began after it', async (bed) => {
      const members = await bed.members(4, { circuit });
      const [away, ...present] = members;
      const letBack = await cutOff(away);
      away.close();
      await bed.quiesce(present);
      await openFleet(bed, present);

      await letBack();
      await bed.quiesce(members);
      expect(await states(members)).toEqual(Array(4).fill('open'));
    });
  });
});
