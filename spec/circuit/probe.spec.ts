import { ProbeLease } from 'ofetch-breaker';
import { dueRig, fail, hang, openRig, refusal, rig, succeed } from '../support/circuit-rig';

describe('the probe', () => {
  it('is the first call at or after the end of the break', () => {
    const { circuit, clock, transitions } = openRig();
    clock.advance(4999);
    expect(refusal(circuit).retryAfter).toBe(1);
    clock.advance(1);
    expect(circuit.state).toBe('open');
    expect(circuit.acquire()).toBeInstanceOf(ProbeLease);
    expect(circuit.state).toBe('half-open');
    expect(transitions).toEqual(['opened', 'halfOpened']);
  });

  it('is the only call whose permit is a ProbeLease', () => {
    expect(rig().circuit.acquire()).not.toBeInstanceOf(ProbeLease);
  });

  it("refuses others with the lesser of its lease's remainder and breakDuration", () => {
    const { circuit, clock } = dueRig();
    circuit.acquire();
    expect(refusal(circuit).retryAfter).toBe(5000);
    clock.advance(28_000);
    expect(refusal(circuit).retryAfter).toBe(2000);
  });

  it('closes on success, which clears the evidence and lastHandled but not the totals', () => {
    const { circuit } = dueRig();
    succeed(circuit);
    expect(circuit.snapshot()).toStrictEqual({
      name: 'db',
      state: 'closed',
      retryAfter: 0,
      calls: 0,
      failures: 0,
      totals: { success: 1, failure: 1, ignored: 0, refused: 0 },
    });
  });

  it('reopens on failure for a whole break, whatever the trip rules say', () => {
    const { circuit, clock, transitions } = rig({ breakDuration: 5000, threshold: 100 });
    circuit.open(0);
    const probe = circuit.acquire();
    clock.advance(300);
    probe.fail(new Error('still down'));
    expect(refusal(circuit).retryAfter).toBe(5000);
    expect(circuit.lastHandled).toBe('Error');
    expect(transitions).toEqual(['opened', 'halfOpened', 'opened']);
  });

  it('frees the slot when it is released or ignored', () => {
    const { circuit, transitions } = dueRig({ ignoreErrors: [SyntaxError] });
    circuit.acquire().release();
    circuit.acquire().fail(new SyntaxError());
    expect(circuit.acquire()).toBeInstanceOf(ProbeLease);
    expect(transitions).toEqual(['opened', 'halfOpened']);
  });
});

describe('a probe lease', () => {
  it('counts down, and has nothing left once expired, settled or overtaken', () => {
    const { circuit, clock } = dueRig({ probeTimeout: 100 });
    const acquire = () => circuit.acquire() as ProbeLease;
    const expired = acquire();
    clock.advance(40);
    expect(expired.remaining).toBe(60);
    clock.advance(70);
    expect(expired.remaining).toBe(0);
    const released = acquire();
    released.release();
    expect(released.remaining).toBe(0);
    const overtaken = acquire();
    circuit.close();
    expect(overtaken.remaining).toBe(0);
  });

  it('lets another probe go after probeTimeout when the first never returns', () => {
    const { circuit, clock, transitions } = dueRig();
    hang(circuit);
    clock.advance(29_999);
    expect(refusal(circuit).retryAfter).toBe(1);
    clock.advance(1);
    succeed(circuit);
    expect(transitions).toEqual(['opened', 'halfOpened', 'closed']);
  });

  it('still closes the circuit when every probe takes longer than probeTimeout', () => {
    const { circuit, clock } = dueRig({ probeTimeout: 100, successThreshold: 2 });
    for (let round = 0; round < 2; round++) {
      const slow = circuit.acquire();
      clock.advance(100);
      circuit.acquire();
      clock.advance(50);
      slow.succeed();
    }
    expect(circuit.state).toBe('closed');
  });

  it.each([
    ['older', 'succeed', 'fail', 'closed'],
    ['older', 'fail', 'succeed', 'open'],
    ['newer', 'succeed', 'fail', 'closed'],
    ['newer', 'fail', 'succeed', 'open'],
  ] as const)('is void once the %s probe is first to %s', (which, first, second, state) => {
    const { circuit, clock, transitions } = dueRig();
    const probes = [circuit.acquire(), (clock.advance(30_000), circuit.acquire())];
    if (which === 'newer') probes.reverse();
    probes[0][first](new Error('down'));
    probes[1][second](new Error('down'));
    expect(circuit.state).toBe(state);
    expect(transitions).toHaveLength(3);
  });

  it("does not free a newer probe's slot when it is released after expiring", () => {
    const { circuit, clock } = dueRig();
    const expired = circuit.acquire();
    clock.advance(30_000);
    circuit.acquire();
    expired.release();
    expect(refusal(circuit).retryAfter).toBe(5000);
  });
});

describe('successThreshold', () => {
  it('takes that many probes, one after another, and reports half-open once', () => {
    const { circuit, transitions } = dueRig({ successThreshold: 3 });
    for (let probe = 0; probe < 3; probe++) {
      const lease = circuit.acquire();
      refusal(circuit);
      lease.succeed();
    }
    expect(transitions).toEqual(['opened', 'halfOpened', 'closed']);
  });

  it('starts counting again after a failed probe', () => {
    const { circuit, clock } = dueRig({ successThreshold: 2 });
    succeed(circuit);
    fail(circuit);
    clock.advance(5000);
    succeed(circuit);
    expect(circuit.state).toBe('half-open');
  });

  it('is not met by two probes that overlapped', () => {
    const { circuit, clock } = dueRig({ successThreshold: 2 });
    const probes = [circuit.acquire(), (clock.advance(30_000), circuit.acquire())];
    for (const probe of probes) probe.succeed();
    expect(circuit.state).toBe('half-open');
  });
});

describe('a call admitted before a transition', () => {
  it('leaves the circuit half-open when it succeeds during the probe', async () => {
    const { circuit, clock } = rig({ breakDuration: 5000, threshold: 1 });
    const late = hang(circuit);
    fail(circuit);
    clock.advance(5000);
    circuit.acquire();
    expect(await late.succeed('late')).toBe('late');
    expect(circuit.snapshot()).toMatchObject({ state: 'half-open', calls: 1, retryAfter: 5000 });
  });

  it('leaves the circuit closed, and its window empty, when it fails after the close', async () => {
    const { circuit, clock } = rig({ threshold: 1 });
    const late = hang(circuit);
    fail(circuit);
    clock.advance(5000);
    succeed(circuit);
    await late.fail();
    expect(circuit.snapshot()).toMatchObject({ state: 'closed', calls: 0, totals: { failure: 2 } });
    expect(circuit.lastHandled).toBeUndefined();
  });

  it('does not move the break: 100 calls that fail together open the circuit once', async () => {
    const { circuit, clock, transitions } = rig({ breakDuration: 5000, threshold: 3 });
    for (const call of Array.from({ length: 100 }, () => hang(circuit))) {
      clock.advance(10);
      await call.fail();
    }
    expect(transitions).toEqual(['opened']);
    expect(circuit.snapshot()).toMatchObject({ retryAfter: 5000 - 970, calls: 3 });
  });

  it.each(['succeed', 'fail'] as const)('does not end an isolation by a probe: %s', (ending) => {
    const { circuit } = dueRig();
    const probe = circuit.acquire();
    circuit.isolate();
    probe[ending](new Error('down'));
    expect(circuit.state).toBe('isolated');
  });
});
