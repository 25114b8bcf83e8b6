// The client has no circuit options and no timeout.
import { count, NEVER, share, simulate, type Arrivals } from '../support/simulation';

type Model = { arrivals: Arrivals; retry: 0 | 1; leadIn: number; abortAfter?: number };

/** 10 calls a second: `leadIn` seconds of health, a minute's hang, and 40 s of health. */
function hang({ arrivals, retry, leadIn, abortAfter }: Model) {
  return simulate({ retry }, async (sim) => {
    const healthy = () => sim.ok(40);
    async function callsOf(seconds: number) {
      const first = sim.calls.length;
      await sim.traffic({ rate: 10, seconds, arrivals }, () =>
        sim.call('/items', abortAfter ? { signal: sim.abortAfter(abortAfter) } : {}),
      );
      return sim.calls.slice(first);
    }

    sim.origin = healthy;
    await callsOf(leadIn);
    // What is sent now is never answered, not even after the recovery.
    sim.origin = () => NEVER;
    const during = await callsOf(60);
    sim.origin = healthy;
    const soonAfter = await callsOf(10);
    const later = await callsOf(30);
    await sim.sleep(3000);
    return { during, soonAfter, later };
  });
}

describe.each([
  { callers: 'wait', abortAfter: undefined },
  { callers: 'abort after 2 s', abortAfter: 2000 },
])('an origin that answered in 40 ms and hangs for a minute, when callers $callers', (callers) => {
  describe.each<Model>([
    { arrivals: 'even', retry: 1, leadIn: 30 },
    { arrivals: 'even', retry: 0, leadIn: 2 },
    { arrivals: 'Poisson', retry: 1, leadIn: 5 },
    { arrivals: 'Poisson', retry: 0, leadIn: 90 },
  ])('with $arrivals arrivals, $retry retries and $leadIn s of health first', (model) => {
    let calls: Awaited<ReturnType<typeof hang>>;

    beforeAll(async () => {
      calls = await hang({ ...model, ...callers });
    });

    it('is spared 80% of the calls', () => {
      expect(share(calls.during, 'refused')).toBeGreaterThanOrEqual(0.8);
    });

    it('gets all its traffic back within 10 s of recovering', () => {
      expect(count(calls.soonAfter, 'served')).toBeGreaterThan(0);
      expect(share(calls.later, 'served')).toBe(1);
    });

    it('has its hung calls ended by their callers alone', () => {
      const sent = calls.during.filter(({ end }) => end !== 'refused');
      expect(share(sent, callers.abortAfter ? 'failed' : 'pending')).toBe(1);
    });
  });
});
