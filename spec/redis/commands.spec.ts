import { ManualControl, ResilientFetchClient } from 'ofetch-breaker';
import { errors, LONG, openFleet, scenario, states, stored, transitions } from './support/scenario';

describe('isolate() and close()', () => {
  scenario('reach every process, and outlast a restart of them all', async (bed) => {
    const before = await bed.processes(2);
    await before[0].isolate();
    await bed.reach(before, 'isolated');
    await Promise.all(before.map((member) => member.stop()));

    const after = await bed.processes(2);
    for (const member of after) expect(await member.call()).toBe('refused');
    await after[1].close();
    await bed.reach(after, 'closed');
    expect(await after[0].call()).toBe('ok');
  });

  scenario('from two operators at once end in one state everywhere', async (bed) => {
    const members = await bed.processes(3);
    const [a, b] = members;
    const names = Array.from({ length: 20 }, (_, index) => `circuit-${index}`);
    await Promise.all(
      names.flatMap((name, index) =>
        index % 2 ? [a.isolate(name), b.close(name)] : [a.close(name), b.isolate(name)],
      ),
    );
    await bed.quiesce(members);

    for (const name of names) {
      const { state } = (await stored(bed, name)).command;
      expect(await states(members, name)).toEqual([state, state, state]);
    }
  });

  scenario('get through from a script that starts, commands and stops', async (bed) => {
    const [service] = await bed.members(1);
    for (const [command, state] of [
      ['isolate', 'isolated'],
      ['close', 'closed'],
    ]) {
      const script = bed.process();
      await script.start();
      await script[command]();
      expect(await script.leave()).toBe(0);
      await bed.reach([service], state);
    }
    expect(transitions(service)).toEqual(['opened', 'closed']);
  });

  scenario('get through from a script that does not wait for start()', async (bed) => {
    const script = bed.member();
    void script.fleet.start();
    script.isolate();
    await script.fleet.stop();
    expect((await stored(bed)).command.state).toBe('isolated');
    expect(errors(script)).toEqual([]);
  });

  scenario.once('are reported when stop() comes before Redis has had them', async (bed) => {
    const [script] = await bed.members(1);
    await bed.redis.kill();
    script.isolate();
    await script.fleet.stop();
    expect(script.events.at(-1)).toMatchObject({
      name: bed.origin.url,
      message: 'The fleet stopped before Redis confirmed that the circuit is isolated',
    });
  });

  scenario.once('end an outage, even from a process whose circuit is closed', async (bed) => {
    const members = await bed.members(3, { circuit: { breakDuration: LONG } });
    await members[2].call();
    await openFleet(bed, members.slice(0, 2));
    members[2].close();
    await bed.reach(members, 'closed');
    expect(await stored(bed)).not.toHaveProperty('outage');
  });

  scenario.with(
    'ioredis',
    'node-redis',
    'node-redis pool',
  )('apply in the order given, when one process gives many at once', async (bed) => {
    const members = await bed.members(2);
    for (let pairs = 0; pairs < 100; pairs++) {
      members[0].close();
      members[0].isolate();
    }
    await bed.quiesce(members);
    expect(await states(members)).toEqual(['isolated', 'isolated']);
  });

  scenario.once('apply again to a circuit that is deleted or reset', async (bed) => {
    const members = await bed.members(2);
    const [operator, member] = members;
    operator.isolate();
    await bed.reach(members, 'isolated');

    member.registry.delete(bed.origin.url);
    expect(await member.call()).toBe('refused');
    member.registry.reset();
    expect(await member.call()).toBe('refused');
    await bed.quiesce(members);
    expect(await states(members)).toEqual(['isolated', 'isolated']);
  });

  scenario.once('show on the circuit of a baseURL before its first call', async (bed) => {
    const members = await bed.members(2);
    const [operator, { registry }] = members;
    operator.isolate();
    await bed.quiesce(members);

    new ResilientFetchClient({ registry, baseURL: bed.origin.url });
    expect(registry.get(bed.origin.url).state).toBe('isolated');
  });

  describe('of a ManualControl', () => {
    scenario('are shared for the circuits attached at that moment', async (bed) => {
      const manualControl = new ManualControl();
      const [operator] = await bed.members(1, { circuit: { manualControl } });
      const [other] = await bed.processes(1);
      // More than are sent or read in one go.
      const names = Array.from({ length: 600 }, (_, index) => `circuit-${index}`);
      for (const name of names) operator.registry.circuit(name);

      manualControl.isolate();
      expect(operator.snapshot('later').state).toBe('isolated');
      await bed.reach([other], 'isolated', names.at(-1));
      const [newcomer] = await bed.members(1);
      expect(names.filter((name) => newcomer.snapshot(name).state !== 'isolated')).toEqual([]);
      expect(await states([other, newcomer], 'later')).toEqual(['closed', 'closed']);

      manualControl.close();
      for (const name of [names[0], names.at(-1)]) await bed.reach([other], 'closed', name);
      expect(errors(operator)).toEqual([]);
    });

    scenario.once('are not undone by a close() from before', async (bed) => {
      const members = await bed.members(2);
      members[0].close();
      await bed.quiesce(members);

      const manualControl = new ManualControl();
      manualControl.isolate();
      const [held] = await bed.members(1, { circuit: { manualControl } });
      expect(await held.call()).toBe('refused');
    });
  });
});
