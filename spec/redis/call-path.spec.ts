import { calls, errors, scenario, until } from './support/scenario';

describe('no call waits for Redis', () => {
  scenario('a healthy fleet sends heartbeats, and nothing for a call', async (bed) => {
    const members = await bed.processes(2);
    await bed.redis.send('CONFIG', 'RESETSTAT');

    for (const way of ['origin', 'method', 'plain']) {
      const results = await Promise.all(members.map((member) => calls(member, 30, way)));
      expect(results.flat()).toEqual(Array(60).fill('ok'));
    }
    await until(async () => (await bed.redis.commandCounts()).evalsha);

    const { evalsha, ...others } = await bed.redis.commandCounts();
    expect(Object.keys(others).sort()).toEqual(['config|resetstat', 'getrange', 'info', 'time']);
    expect(evalsha).toBeLessThan(60);
    expect(await bed.redis.send('KEYS', '*')).toEqual([]);
  });

  scenario('failures that do not come in a row send nothing', async (bed) => {
    const [member] = await bed.members(1);
    bed.origin.answer = () => (bed.origin.hits.length % 3 === 0 ? 503 : 200);
    await bed.redis.send('CONFIG', 'RESETSTAT');

    expect(await calls(member, 30)).toContain('failed');
    await member.fleet.stop();
    expect(await bed.redis.commandCounts()).not.toHaveProperty('set');
  });

  scenario('the script is sent once, and again after Redis has forgotten it', async (bed) => {
    const [member] = await bed.members(1);
    const other = bed.member();
    await other.join();
    await bed.quiesce([member, other]);
    expect((await bed.redis.commandCounts()).eval).toBe(1);

    await bed.redis.send('SCRIPT', 'FLUSH');
    member.isolate();
    await bed.reach([other], 'isolated');
    expect([member, other].flatMap(errors)).toEqual([]);
  });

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
