import {
  TIMEOUT,
  answerIn,
  fail,
  failuresToOpen,
  hang,
  openRig,
  play,
} from '../support/circuit-rig';
import { ABORT, recover, rig, throwing } from '../support/circuit-rig';

describe('explain()', () => {
  it('of a new circuit is plain data that says all is well', () => {
    expect(rig().circuit.explain()).toStrictEqual({
      summary: 'No recent call has failed, and none is late.',
      inFlight: 0,
      oldestCall: 0,
      usualLatency: 0,
      patience: 60_000,
      parts: [],
    });
  });

  it.each([
    [{}, '..x', '1 of the last 3 calls failed, but that is too few to be an outage.'],
    [
      {},
      'xxxx.'.repeat(10) + 'xx',
      '42 of the last 52 calls failed, but they fail promptly and others still succeed, which a break would lose.',
    ],
    [{}, '.'.repeat(25) + 'xxxxxxxx', '8 of the last 33 calls failed, but it may only be a blip.'],
    [
      { threshold: 9 },
      'xxxxxx',
      '6 of the last 6 calls failed, but too few came in a row to meet the threshold.',
    ],
    [
      { minimumThroughput: 9 },
      'xxxxxx',
      '6 of the last 6 calls failed, but the window holds fewer calls than minimumThroughput.',
    ],
  ])('says why a circuit with %j is closed after %s', (options, calls, summary) => {
    const { circuit } = rig(options);
    play(circuit, calls);
    expect(circuit.explain().summary).toBe(summary);
  });

  it('says why waiting calls have not opened it, and then in the words of the event why they have', async () => {
    const onOpened = jest.fn();
    const parts = rig({ onOpened });
    const { circuit, clock } = parts;
    await answerIn(parts, 40);
    for (let call = 0; call < 8; call++) hang(circuit);
    clock.advance(3000);
    expect([circuit.available, circuit.explain()]).toMatchObject([
      true,
      {
        summary: 'It has 8 calls in flight, the oldest for 3 s, but none is overdue before 5 s.',
        inFlight: 8,
        oldestCall: 3000,
        usualLatency: 40,
        patience: 5000,
      },
    ]);
    clock.advance(2500);
    expect(circuit.available).toBe(false);
    const [{ summary }] = onOpened.mock.lastCall;
    expect(summary).toBe(
      'Calls went unanswered: 8 calls had waited for up to 5.5 s, where 40 ms is usual.',
    );
    expect(circuit.explain().summary).toMatch(
      new RegExp(`^${summary} The next probe is due in [\\d.]+ s.$`),
    );
  });

  it('follows an outage through its probe, its limit and an isolation', () => {
    const parts = rig();
    const { circuit, clock } = parts;
    const steps = [
      () => fail(circuit, 5, TIMEOUT),
      () => clock.advance(5000),
      () => fail(circuit),
      () => (recover(parts), failuresToOpen(circuit), recover(parts)),
      () => circuit.isolate(),
    ];
    expect(steps.map((step) => (step(), circuit.explain().summary))).toEqual([
      '5 calls in a row failed (TimeoutError). The next probe is due in 1.27 s.',
      '5 calls in a row failed (TimeoutError). The next call will probe.',
      'The probe failed (Error), 5 s into the outage. The next probe is due in 1.32 s.',
      'It lets 1 call out at once, to find what the dependency can take.',
      'It is isolated by hand, until close() is called.',
    ]);
  });

  it('changes nothing, though calls are overdue', async () => {
    const parts = rig();
    await answerIn(parts, 40);
    for (let call = 0; call < 8; call++) hang(parts.circuit);
    for (let second = 0; second < 20; second++) {
      parts.clock.advance(1000);
      parts.circuit.explain();
    }
    expect(parts.transitions).toEqual([]);
    expect(parts.circuit.explain().summary).toContain(
      'for 20 s, but too few have been found overdue',
    );
  });

  it('says that others are answered, while the calls of a hang that is over still wait', async () => {
    const parts = rig();
    await answerIn(parts, 40);
    for (let call = 0; call < 8; call++, parts.clock.advance(1000)) hang(parts.circuit);
    parts.clock.advance(5000);
    expect(parts.circuit.available).toBe(false);
    parts.clock.advance(20_000);
    await answerIn(parts, 40);
    expect(parts.circuit.explain().summary).toMatch(
      /^It has \d calls in flight, the oldest for [\d.]+ s, but other calls are being answered\.$/,
    );
  });
});

describe('a dry run', () => {
  it('shows how the calls that it would have refused really ended, and what they waited', async () => {
    const { circuit, clock } = openRig({ observeOnly: true });
    const calls = Array.from({ length: 5 }, () => hang(circuit));
    clock.advance(100);
    await Promise.all([
      calls[0].succeed(),
      calls[1].succeed(),
      calls[2].fail(),
      calls[3].fail(ABORT),
    ]);
    expect(circuit.explain()).toMatchObject({
      summary: expect.stringMatching(/^Dry run: 1 call failed/),
      dryRun: { refused: 5, failed: 1, succeeded: 2, waited: 400 },
    });
  });

  it('is marked in every event and in the snapshot, but an isolation is none', async () => {
    const parts = rig({ observeOnly: true, threshold: 1 });
    const { circuit, registry } = parts;
    const marks: unknown[] = [];
    for (const name of ['opened', 'halfOpened', 'closed', 'refused'] as const) {
      registry.on(name, ({ dryRun }) => marks.push([name, dryRun]));
    }
    for (let call = 0; call < 2; call++) await circuit.execute(throwing(), { fallback: () => {} });
    expect(circuit.snapshot().dryRun).toBe(true);
    recover(parts);
    circuit.isolate();
    expect(circuit.snapshot()).not.toHaveProperty('dryRun');
    expect(marks).toEqual([
      ...['opened', 'refused', 'halfOpened', 'closed'].map((it) => [it, true]),
      ['opened', undefined],
    ]);
  });

  it('has zeros before it has refused anything, and a real run has none', () => {
    expect(rig({ observeOnly: true }).circuit.explain().dryRun).toEqual({
      refused: 0,
      failed: 0,
      succeeded: 0,
      waited: 0,
    });
    expect(openRig().circuit.explain()).not.toHaveProperty('dryRun');
  });
});
