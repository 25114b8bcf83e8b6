import { ManualClock } from 'ofetch-breaker';
import {
  errors,
  failProbe,
  key,
  LONG,
  openFleet,
  permitOf,
  scenario,
  stored,
  until,
} from './support/scenario';

describe('fleet.list()', () => {
  scenario(
    'gives what is in trouble, to a process that has no circuits and has not started',
    async (bed) => {
      const clock = new ManualClock();
      const members = await bed.members(2, { clock, circuit: { breakDuration: LONG } });
      const { fleet } = bed.member();
      const list = async () =>
        (await fleet.list()).filter(({ name }) => !name.startsWith('beacon'));
      expect(await list()).toEqual([]);

      members[0].isolate('db');
      members[0].close('mail');
      await openFleet(bed, members);
      const outage = {
        name: bed.origin.url,
        state: 'open',
        since: (await stored(bed)).outage.since,
        reason: 'failures',
      };
      const [isolated, open] = await list();
      expect([isolated, open]).toStrictEqual([
        {
          name: 'db',
          state: 'isolated',
          since: (await stored(bed, 'db')).command.at,
          reason: 'manual',
        },
        { ...outage, retryAfter: expect.any(Number), lastHandled: 'HTTP 503' },
      ]);
      expect(open.retryAfter).toBeGreaterThan(LONG / 2);

      clock.advance(LONG);
      await failProbe(bed, members[0], members);
      expect((await list())[1]).toMatchObject({ ...outage, lastHandled: 'Error' });

      clock.advance(LONG);
      permitOf(bed, members[1]).succeed();
      members[0].close('db');
      await bed.quiesce(members);
      expect(await list()).toEqual([]);
    },
  );

  scenario.once(
    "carries a caller's own description, even one that ends in half a character",
    async (bed) => {
      const describeFailure = () => `${'x'.repeat(199)}😀`;
      const members = await bed.members(2, { circuit: { describeFailure, breakDuration: LONG } });
      await openFleet(bed, members);
      expect((await members[0].fleet.list()).at(-1).lastHandled).toBe(`${'x'.repeat(199)}\uFFFD`);
      expect(members.flatMap(errors)).toEqual([]);
    },
  );

  scenario.once('reports a record that it cannot read, and gives the rest', async (bed) => {
    const [member] = await bed.members(1);
    for (const name of ['a', 'b']) member.isolate(name);
    await until(() => stored(bed, 'b'));
    await member.fleet.stop();
    await bed.redis.send('SET', key('circuit:a'), '{');

    expect(await member.fleet.list()).toMatchObject([{ name: 'b' }]);
    expect(errors(member)).toEqual(['Skipped a malformed fleet record']);
  });

  scenario('rejects while Redis is frozen or down', async (bed) => {
    const [{ fleet }] = await bed.members(1);
    bed.redis.freeze();
    await expect(fleet.list()).rejects.toThrow('Redis did not answer within 1000 ms');
    await bed.redis.kill();
    await expect(fleet.list()).rejects.toThrow(/not connected|did not answer|failed|lost/);
  });
});
