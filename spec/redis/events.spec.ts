import { ResilientFetchClient } from 'ofetch-breaker';
import { errors, openFleet, scenario, until } from './support/scenario';

describe('changes that come from the fleet', () => {
  scenario('fire the callbacks and events of local ones, with no outcome', async (bed) => {
    const members = await bed.members(3, { circuit: { breakDuration: 1000 } });
    const [prober, , { registry }] = members;
    const heard: unknown[] = [];
    const note = (by: string) => (event) => {
      if (event.context.name === bed.origin.url) heard.push([by, event]);
    };
    registry.circuit(bed.origin.url, { onOpened: note('onOpened'), onClosed: note('onClosed') });
    registry.on('opened', note('opened'));
    registry.on('closed', note('closed'));

    await openFleet(bed, members);
    bed.origin.answer = () => 200;
    await until(async () => (await prober.call()) === 'ok');
    prober.isolate();
    prober.close();
    await bed.quiesce(members);

    const context = { name: bed.origin.url };
    const opened = (rest) => ['onOpened', 'opened'].map((by) => [by, { context, ...rest }]);
    const closed = (rest) => ['onClosed', 'closed'].map((by) => [by, { context, ...rest }]);
    expect(heard).toEqual([
      ...opened({
        manual: false,
        reason: 'fleet',
        breakDuration: expect.any(Number),
        summary: 'Other processes saw an outage.',
      }),
      ...closed({ manual: false }),
      ...opened({
        manual: true,
        reason: 'manual',
        breakDuration: Infinity,
        summary: expect.stringContaining('isolated by hand'),
      }),
      ...closed({ manual: true }),
    ]);
  });

  scenario.once('reach the callbacks of the client whose first call meets them', async (bed) => {
    const members = await bed.members(2);
    const [operator, { registry }] = members;
    operator.isolate();
    await bed.quiesce(members);

    const onOpened = jest.fn();
    const client = new ResilientFetchClient({ registry, circuit: { onOpened } });
    await expect(client.fetch(bed.origin.url)).rejects.toThrow('Circuit breaker is isolated');
    expect(onOpened).toHaveBeenCalledTimes(1);
  });

  scenario.once(
    'survive a callback that throws, or that gives a command of its own',
    async (bed) => {
      const members = await bed.members(2);
      const [operator, rebel] = members;
      rebel.registry.circuit('db', {
        onOpened() {
          rebel.close('db');
          throw new Error('from the callback');
        },
      });
      operator.isolate('db');
      await bed.quiesce(members);

      expect(members.map((member) => member.snapshot('db').state)).toEqual(['closed', 'closed']);
      expect(errors(rebel)).toEqual(['from the callback']);
    },
  );
});
