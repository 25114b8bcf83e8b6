import { exponentialBackoff, type ExponentialBackoffOptions } from 'ofetch-breaker';
import { fail, openRig, refusal } from '../support/circuit-rig';

function breaks(options: ExponentialBackoffOptions | undefined, attempts: number[], random = 0) {
  jest.spyOn(Math, 'random').mockReturnValue(random);
  return attempts.map((halfOpenAttempts) => exponentialBackoff(options)({ halfOpenAttempts }));
}

describe('exponentialBackoff', () => {
  it('doubles up to max, however many probes have failed', () => {
    expect(breaks({ initial: 100, max: 500 }, [0, 1, 2, 3, 5000])).toEqual([
      100, 200, 400, 500, 500,
    ]);
  });

  it('takes up to a fifth off at random, at max too', () => {
    expect(breaks({ initial: 100, max: 500 }, [0, 9], 0.5)).toEqual([90, 450]);
  });

  it.each([
    [undefined, 5000, 60_000],
    [{ max: 1000 }, 1000, 1000],
    [{ initial: 90_000 }, 90_000, 90_000],
  ])('with %j runs from %i to %i ms', (options, first, last) => {
    expect(breaks(options, [0, 99])).toEqual([first, last]);
  });

  it.each([
    [{ initial: 0 }, 'initial must be milliseconds'],
    [{ max: '60s' }, 'max must be milliseconds'],
    [{ initial: 200, max: 100 }, 'max must be a number from 200'],
    [{ factor: 3 }, '"factor" is not an option'],
  ])('rejects %j', (options, problem) => {
    expect(() => exponentialBackoff(options as never)).toThrow(problem);
  });

  it("lengthens a circuit's break after each failed probe", () => {
    jest.spyOn(Math, 'random').mockReturnValue(0);
    const { circuit, clock } = openRig({
      breakDurationGenerator: exponentialBackoff({ initial: 100 }),
    });
    for (const expected of [100, 200, 400]) {
      expect(refusal(circuit).retryAfter).toBe(expected);
      clock.advance(expected);
      fail(circuit);
    }
  });
});
