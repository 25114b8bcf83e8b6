import { calls, errors, openFleet, scenario, until } from './support/scenario';

describe('no call waits for Redis', () => {
  scenario('a healthy fleet sends heartbeats, and nothing for a call', async (bed) => {
    const members = await bed.processes(2);
    await bed.redis.send('CONFIG', 'RESETSTAT');

    for (const way of ['origin', 'method', 'plain']) {
      const results = await Promise.all(members.map((member) => calls(member, 30, way)));
      expect(results.flat()).toEqual(Array(60).fill('ok'));
    }
    await until(async () => (await bed.redis.commandCounts()).mget);

    const {
      mget,
      info: _info,
      'config|resetstat': _reset,
      ...others
    } = await bed.redis.commandCounts();
    expect(others).toEqual({});
    expect(mget).toBeLessThan(60);
    expect(await bed.redis.send('KEYS', '*')).toEqual([]);
  });

  scenario('failures that do not come in a row send nothing', async (bed) => {
    const [member] = await bed.members(1);
    bed.origin.answer = () => (bed.origin.hits.length % 3 === 0 ? 503 : 200);
    await bed.redis.send('CONFIG', 'RESETSTAT');

    expect(await calls(member, 30)).toContain('failed');
    await member.fleet.stop();
    expect(await bed.redis.commandCounts()).not.toHaveProperty('eval');
  });

  scenario(
    'a due probe is refused while its lease is claimed, and a later call probes',
    async (bed) => {
      const members = await bed.processes(2, { circuit: { breakDuration: 1000 } });
      const [prober] = members;
      await openFleet(bed, members);
      bed.origin.answer = () => 200;
      await until(async () => (await prober.snapshot()).retryAfter === 0);

      expect(await prober.call()).toBe('refused');
      await until(async () => (await prober.call()) === 'ok');
      await bed.reach(members, 'closed');
      expect(members.flatMap(errors)).toEqual([]);
    },
  );

  scenario('calls are admitted, counted and refused before Redis can answer', async (bed) => {
    const [{ registry }] = await bed.members(1);
    const circuit = registry.circuit('db');
    bed.redis.freeze();

    for (let failures = 0; failures < 5; failures++) circuit.acquire().fail(new Error('down'));
    expect(() => circuit.acquire()).toThrow('Circuit breaker is open');
    circuit.close();
    circuit.acquire().succeed();
    expect(circuit.snapshot().totals).toMatchObject({ success: 1, failure: 5, refused: 1 });
    bed.redis.thaw();
  });
});
