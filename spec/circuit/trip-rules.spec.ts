import { defaults, type CircuitOptions } from 'ofetch-breaker';
import { fail, failuresToOpen, play, refusal, rig, succeed } from '../support/circuit-rig';

describe('the streak rule', () => {
  it('opens at the threshold, and not before', () => {
    expect(failuresToOpen(rig({ threshold: 3 }).circuit)).toBe(3);
  });

  it('starts again after a success', () => {
    const { circuit } = rig({ threshold: 3 });
    play(circuit, 'xx.');
    expect(failuresToOpen(circuit)).toBe(3);
  });

  it('is neither broken nor lengthened by an ignored call', () => {
    const { circuit } = rig({ threshold: 3 });
    fail(circuit);
    circuit.acquire().release();
    expect(failuresToOpen(circuit)).toBe(2);
  });

  it('trips an origin so quiet that its window never holds two calls', () => {
    const { circuit, clock } = rig();
    for (let call = 0; call < 4; call++) {
      fail(circuit);
      clock.advance(60_000);
    }
    expect(failuresToOpen(circuit)).toBe(1);
  });

  it.each([
    [0, 5],
    [161, 5],
    [162, 6],
    [194, 6],
    [970, 30],
  ])(
    "under 'auto' beside the ratio rule, after %i successes, takes %i failures: 5 and 3%%",
    (successes, failures) => {
      const { circuit } = rig({ failureRatio: 0.5 });
      succeed(circuit, successes);
      expect(failuresToOpen(circuit)).toBe(failures);
    },
  );
});

describe('the ratio rule', () => {
  it('opens when half of 20 calls failed, unless told otherwise', () => {
    const { circuit } = rig({ threshold: false });
    play(circuit, '.x'.repeat(9) + '.');
    expect(failuresToOpen(circuit)).toBe(1);
  });

  it('stays closed just under the ratio', () => {
    const { circuit } = rig({ threshold: false });
    play(circuit, '.' + '.x'.repeat(100));
    expect(circuit.state).toBe('closed');
  });

  it('takes 7 of 100 to meet 0.07', () => {
    const { circuit } = rig({ failureRatio: 0.07, minimumThroughput: 100 });
    succeed(circuit, 93);
    expect(failuresToOpen(circuit)).toBe(7);
  });

  it('is judged on failures only, so a success never opens', () => {
    const { circuit } = rig({ minimumThroughput: 4 });
    play(circuit, 'xxx..');
    expect(failuresToOpen(circuit)).toBe(1);
  });

  it('at a ratio of 0 opens on the first failure with enough calls', () => {
    const { circuit } = rig({ failureRatio: 0, minimumThroughput: 2 });
    succeed(circuit, 50);
    expect(failuresToOpen(circuit)).toBe(1);
  });

  it('at a ratio of 1 waits until the whole window has failed', () => {
    const { circuit } = rig({ failureRatio: 1, samplingSize: 8 });
    succeed(circuit);
    expect(failuresToOpen(circuit)).toBe(8);
  });

  it('caps minimumThroughput at samplingSize', () => {
    expect(failuresToOpen(rig({ samplingSize: 7, minimumThroughput: 50 }).circuit)).toBe(7);
    expect(failuresToOpen(rig({ samplingSize: 50, minimumThroughput: 7 }).circuit)).toBe(7);
  });

  it('does not cut off a busy origin whose one broken endpoint has 15% of the traffic', () => {
    const { circuit, clock, transitions } = rig();
    // A Lehmer generator, so that the broken endpoint's calls bunch up as real traffic does.
    let random = 1;
    const traffic = Array.from({ length: 20_000 }, () => {
      random = (random * 48_271) % 0x7fffffff;
      return random / 0x7fffffff < 0.15 ? 'x' : '.';
    });
    const error = new Error('down');
    for (const call of traffic) {
      clock.advance(10);
      if (call === 'x') fail(circuit, 1, error);
      else succeed(circuit);
    }
    expect(traffic.join('')).toContain('xxxxx');
    expect(transitions).toEqual([]);
  });
});

describe('which rules run', () => {
  /** Failures in a row, in a window too healthy for the ratio rule. */
  function streakRuns(options: CircuitOptions) {
    const { circuit } = rig(options);
    succeed(circuit, 15);
    return failuresToOpen(circuit) <= 5;
  }

  /** Half the calls fail, never two in a row. */
  function ratioRuns(options: CircuitOptions) {
    const { circuit } = rig(options);
    for (let pair = 0; pair < 30 && circuit.state === 'closed'; pair++) play(circuit, '.x');
    return circuit.state === 'open';
  }

  it.each<[CircuitOptions, string]>([
    [{}, 'streak'],
    [defaults(), 'streak'],
    [{ threshold: 'auto' }, 'streak'],
    [{ failureRatio: 0.4 }, 'streak ratio'],
    [{ samplingDuration: 1000 }, 'streak'],
    [{ threshold: 3 }, 'streak'],
    [{ threshold: 3, samplingDuration: 1000 }, 'streak'],
    [{ threshold: 3, failureRatio: undefined }, 'streak'],
    [{ threshold: 3, failureRatio: 0.5 }, 'streak ratio'],
    [{ threshold: 3, minimumThroughput: 10 }, 'streak ratio'],
    [{ threshold: 3, samplingSize: 40 }, 'streak ratio'],
    [{ minimumThroughput: 10 }, 'ratio'],
    [{ samplingSize: 40 }, 'ratio'],
    [{ threshold: undefined, samplingSize: 40 }, 'ratio'],
    [{ threshold: 'auto', minimumThroughput: 10 }, 'streak ratio'],
    [{ threshold: false }, 'ratio'],
  ])('%j runs: %s', (options, rules) => {
    const running = [streakRuns(options) && 'streak', ratioRuns(options) && 'ratio'];
    expect(running.filter(Boolean).join(' ')).toBe(rules);
  });
});

describe('refusals', () => {
  it('are not evidence: after 10,000 and a recovery, the next outage trips as fast as the first', () => {
    const { circuit, clock } = rig();
    const first = failuresToOpen(circuit);
    for (let call = 0; call < 10_000; call++) refusal(circuit);
    expect(circuit.snapshot()).toMatchObject({ calls: first, totals: { refused: 10_000 } });
    clock.advance(5000);
    succeed(circuit, 3);
    expect(failuresToOpen(circuit)).toBe(first);
  });
});
