import fc from 'fast-check';
import { BrokenCircuitError, type CircuitOptions } from 'ofetch-breaker';
import { ABORT, hang, rig, TIMEOUT } from '../support/circuit-rig';
import { runs, take } from './circuit-scripts';

const ERRORS = { failure: new Error('down'), timeout: TIMEOUT, abort: ABORT };

const ending = fc.constantFrom('success', 'success', 'failure', 'failure', 'timeout', 'abort');
const step = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.record({
      calls: fc.integer({ min: 1, max: 6 }),
      ending,
      after: fc.constantFrom(0, 40, 700),
    }),
  },
  { weight: 3, arbitrary: fc.record({ hangs: fc.integer({ min: 1, max: 6 }) }) },
  { weight: 2, arbitrary: fc.record({ which: fc.nat(9), ending }) },
  {
    weight: 6,
    arbitrary: fc.record({ wait: fc.constantFrom(100, 900, 2600, 5000, 16_000, 90_000) }),
  },
  { weight: 1, arbitrary: fc.record({ act: fc.constantFrom('open', 'close', 'leak', 'restore') }) },
);
const script = fc.array(step, { maxLength: 60, size: 'max' });
type Script = typeof script extends fc.Arbitrary<infer Value> ? Value : never;

const someAuto = fc.constantFrom<CircuitOptions>(
  {},
  {},
  { threshold: 2 },
  { breakDuration: 3000 },
  { slowCallDuration: 2000 },
  { slowCallDuration: false },
  { successThreshold: 2 },
);

/** Plays a script on a new circuit, and gives its snapshot after each step. */
async function play(options: CircuitOptions, steps: Script) {
  const parts = rig(options);
  const { circuit, clock, registry } = parts;
  const flying: ReturnType<typeof hang>[] = [];
  const start = () => (circuit.available ? hang(circuit) : void refuse());
  const refuse = () => expect(() => circuit.acquire()).toThrow(BrokenCircuitError);
  const end = (call: (typeof flying)[number] | undefined, how: string) =>
    how === 'success' ? call?.succeed() : call?.fail(ERRORS[how]);
  const trace: ReturnType<typeof circuit.snapshot>[] = [];
  const breaks: number[] = [];
  registry.on('opened', ({ breakDuration }) => breaks.push(breakDuration));

  for (const it of steps) {
    if ('calls' in it) {
      for (let count = 0; count < it.calls; count++) {
        const call = start();
        clock.advance(it.after);
        await end(call, it.ending);
      }
    } else if ('hangs' in it)
      flying.push(...Array.from({ length: it.hangs }, start).filter((call) => !!call));
    else if ('which' in it) await end(take(flying, it.which), it.ending);
    else if ('wait' in it) clock.advance(it.wait);
    else if (it.act === 'restore') registry.restore(JSON.parse(JSON.stringify(registry)));
    else if (it.act !== 'leak') circuit[it.act]();
    else if (circuit.available) circuit.acquire();
    trace.push(circuit.snapshot());
  }
  return { ...parts, trace, breaks, start };
}

beforeEach(() => jest.spyOn(Date, 'now').mockReturnValue(0));

describe('under the self-tuning rules, after any calls, hangs, late results and commands', () => {
  it('a healthy dependency ends closed and with no limit, though old calls hang', async () => {
    const reached = new Set<unknown>();
    const traffic = fc.constantFrom([1, 2000], [1, 100], [10, 1000], [30, 300]);
    const property = fc.asyncProperty(
      someAuto,
      script,
      traffic,
      async (options, steps, [atOnce, gap]) => {
        const { circuit, clock, trace, start, errors } = await play(options, steps);
        for (const { reason, limit } of trace) reached.add(reason).add(limit && 'limit');
        let refusedAt = 0;
        for (let at = 0; at < refusedAt + 45_000 && at < 300_000; at += gap) {
          const calls = Array.from({ length: atOnce }, start);
          if (calls.includes(undefined)) refusedAt = at;
          clock.advance(40);
          for (const call of calls) await call?.succeed();
          clock.advance(gap - 40);
        }
        const { state, limit } = circuit.snapshot();
        expect({ state, limit, errors }).toEqual({ state: 'closed', limit: undefined, errors: [] });
        expect(refusedAt).toBeLessThan(200_000);
      },
    );
    await fc.assert(property, runs(120));
    expect([...reached]).toEqual(
      expect.arrayContaining(['failures', 'hang', 'relapse', 'probe', 'limit']),
    );
  });

  it('breaks keep their bounds, only a limit refuses while closed, and a second run decides the same', () =>
    fc.assert(
      fc.asyncProperty(script, async (steps) => {
        const { trace, breaks } = await play({}, steps);
        expect(breaks.filter((ms) => !(ms >= 1000 && ms <= 15_000))).toEqual([]);
        expect(breaks[0] ?? 0).toBeLessThanOrEqual(5000);
        expect(trace.filter((it) => it.state === 'closed' && it.retryAfter && !it.limit)).toEqual(
          [],
        );
        expect((await play({}, steps)).trace).toEqual(trace);
      }),
      runs(200),
    ));
});
