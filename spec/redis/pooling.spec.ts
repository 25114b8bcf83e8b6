import { ManualClock, ResilientFetchClient } from 'ofetch-breaker';
import {
  calls,
  key,
  LONG,
  openFleet,
  permitOf,
  scenario,
  states,
  stored,
  TURN,
  until,
} from './support/scenario';

const circuit = { breakDuration: LONG };
const options = { circuit, isTimeStopped: true };

describe('failures are pooled', () => {
  scenario(
    'processes open together before any would alone, and spare those yet to call',
    async (bed) => {
      const members = await bed.processes(4, options);
      const [a, b, c, idle] = members;
      bed.origin.answer = () => 503;

      await calls(a, 3);
      await calls(b, 3);
      await bed.quiesce(members);
      expect(await states(members)).toEqual(Array(4).fill('closed'));
      await calls(c, 2);
      await bed.reach([a, b, c], 'open');
      const [newcomer] = await bed.members(1, options);
      await bed.quiesce(members);

      for (const member of [a, b, c, idle, newcomer]) expect(await member.call()).toBe('refused');
      expect(bed.origin.hits).toHaveLength(8);
    },
  );

  for (const rules of [{ threshold: 3 }, { failureRatio: 0.5, minimumThroughput: 4 }]) {
    scenario.once(
      `under ${JSON.stringify(rules)}, on a route that has just worked`,
      async (bed) => {
        const members = await bed.members(4, { circuit: { ...circuit, ...rules } });
        for (const member of members) await member.call();
        bed.origin.answer = () => 503;
        await members[3].call();
        for (const member of members.slice(0, 3)) await calls(member, 3);
        await bed.reach(members, 'open');
        expect(await members[3].call()).toBe('refused');
      },
    );
  }

  scenario('origins, methods and plain circuits are all shared, each by its name', async (bed) => {
    const members = await bed.processes(3, options);
    const [a, b, idle] = members;
    bed.origin.answer = () => 503;

    for (const way of ['origin', 'method', 'plain']) {
      expect(await calls(a, 5, way)).toEqual(Array(5).fill('failed'));
      expect(await calls(b, 5, way)).toEqual(Array(5).fill('failed'));
      await bed.quiesce(members);
      expect(await idle.call(way)).toBe('refused');
    }
    expect(await states(members, 'Rates.quote')).toEqual(['open', 'open', 'open']);
  });

  scenario.once('a success withdraws the failures before it', async (bed) => {
    const members = await bed.members(3, { circuit });
    const [a, b, c] = members;
    bed.origin.answer = () => 503;
    await calls(a, 4);
    await until(() => bed.redis.send('EXISTS', key(`reports:${bed.origin.url}`)));
    bed.origin.answer = (from) => (from === a.id ? 200 : 503);
    await a.call();
    await bed.quiesce(members);

    await calls(b, 5);
    await calls(c, 4);
    await bed.quiesce(members);
    expect(await states(members)).toEqual(['closed', 'open', 'closed']);
  });

  scenario.once('the sums are judged by the threshold of the circuit', async (bed) => {
    const members = await bed.members(5, { circuit: { ...circuit, threshold: 8 } });
    bed.origin.answer = () => 503;
    for (const member of members.slice(1)) await calls(member, 2);
    await bed.quiesce(members);
    expect(await states(members)).toEqual(Array(5).fill('closed'));

    await calls(members[0], 2);
    await bed.reach(members, 'open');
  });

  scenario.once('under the ratio rule alone, it takes two trips', async (bed) => {
    const members = await bed.members(3, { circuit: { ...circuit, minimumThroughput: 4 } });
    bed.origin.answer = () => 503;
    for (const member of members) await calls(member, 3);
    await members[0].call();
    await bed.quiesce(members);
    expect(await states(members)).toEqual(['open', 'closed', 'closed']);

    await members[1].call();
    await bed.reach(members, 'open');
  });

  scenario.once(
    'a trip from before a process started counts once a probe has failed',
    async (bed) => {
      const clock = new ManualClock();
      const [early, idle] = await bed.members(2, { circuit, clock });
      bed.origin.answer = () => 503;
      await calls(early, 5);
      await bed.quiesce([early, idle]);
      const [late] = await bed.members(1, options);
      await calls(late, 5);
      await bed.quiesce([early, late, idle]);
      expect(await states([idle])).toEqual(['closed']);

      clock.advance(LONG);
      await early.call();
      await bed.reach([idle], 'open');
    },
  );

  scenario.once('a process that has never called is spared in a second outage too', async (bed) => {
    const clock = new ManualClock();
    const members = await bed.members(3, { circuit, clock });
    await openFleet(bed, members);
    clock.advance(LONG);
    permitOf(bed, members[0]).succeed();
    await bed.reach(members, 'closed');

    await openFleet(bed, members);
    expect(await members[2].call()).toBe('refused');
  });

  scenario.once('a Retry-After is obeyed by a process that only followed', async (bed) => {
    const clock = new ManualClock();
    const members = await bed.members(3, { clock, circuit: { maxRetryAfter: 60_000 } });
    await openFleet(bed, members);
    clock.advance(TURN);
    const fetch = async () => new Response('', { status: 429, headers: { 'retry-after': '60' } });
    await new ResilientFetchClient({ registry: members[2].registry, fetch }).native(bed.origin.url);
    expect(members[2].snapshot().retryAfter).toBe(60_000);
  });

  scenario.once('a cancellation withdraws no failures', async (bed) => {
    const members = await bed.members(3, options);
    const [a, b] = members;
    bed.origin.answer = () => 503;
    await calls(a, 4);
    permitOf(bed, a).fail(AbortSignal.abort().reason);
    await calls(b, 4);
    await calls(members[2], 2);
    await bed.reach(members, 'open');
  });

  scenario.once('open() by hand stays in its process, before start() and after', async (bed) => {
    const members = [bed.member(), bed.member(), bed.member()];
    for (const { registry } of members.slice(1)) registry.circuit('before').open(LONG);
    await Promise.all(members.map((member) => member.join()));
    for (const { registry } of members.slice(1)) registry.circuit('after').open(LONG);
    await bed.quiesce(members);

    for (const name of ['before', 'after']) {
      expect(await states(members, name)).toEqual(['closed', 'open', 'open']);
      expect(await stored(bed, name)).toBeNull();
    }
  });
});
