import type { OriginCircuit } from 'ofetch-breaker';
import { fail, play, rig, succeed } from '../support/circuit-rig';

const counts = (circuit: OriginCircuit) => {
  const { calls, failures } = circuit.snapshot();
  return [calls, failures];
};

it('a ratio over time dates every success, however busy the circuit was before a lull', () => {
  const { circuit, clock } = rig({ threshold: false });
  succeed(circuit, 20_001);
  clock.advance(60_000);
  succeed(circuit, 3);
  expect(circuit.snapshot().calls).toBe(3);
});

describe('a time window', () => {
  it('holds a call for samplingDuration, by default 10 seconds', () => {
    const { circuit, clock } = rig();
    play(circuit, '.x');
    clock.advance(9999);
    expect(counts(circuit)).toEqual([2, 1]);
    clock.advance(1);
    expect(counts(circuit)).toEqual([0, 0]);
  });

  it('lets calls go a tenth at a time, round after round', () => {
    const { circuit, clock } = rig({ samplingDuration: 1000, threshold: 100 });
    for (let bucket = 1; bucket <= 25; bucket++) {
      succeed(circuit);
      clock.advance(99);
      fail(circuit);
      const held = Math.min(bucket, 10);
      expect(counts(circuit)).toEqual([2 * held, held]);
      clock.advance(1);
    }
    clock.advance(600);
    expect(counts(circuit)).toEqual([6, 3]);
  });

  it('keeps its buckets in step when calls come at odd moments', () => {
    const { circuit, clock } = rig({ samplingDuration: 1000 });
    succeed(circuit);
    for (let look = 0; look < 6; look++) {
      clock.advance(150);
      succeed(circuit);
    }
    clock.advance(99);
    expect(counts(circuit)).toEqual([7, 0]);
    clock.advance(1);
    expect(counts(circuit)).toEqual([6, 0]);
  });

  it('gives the first call after a silence the whole duration', () => {
    const { circuit, clock } = rig({ samplingDuration: 1000 });
    fail(circuit);
    clock.advance(86_400_050);
    succeed(circuit);
    clock.advance(999);
    expect(counts(circuit)).toEqual([1, 0]);
  });

  it('loses nothing when the clock steps back, and expires from there', () => {
    let time = 50_000;
    const { circuit } = rig({ clock: { now: () => time } });
    play(circuit, '.x');
    time = 0;
    expect(counts(circuit)).toEqual([2, 1]);
    time = 9999;
    expect(counts(circuit)).toEqual([2, 1]);
    time = 10_000;
    expect(counts(circuit)).toEqual([0, 0]);
  });

  it('is kept when only the streak rule runs, and leaves ignored calls out', () => {
    const { circuit } = rig({ threshold: 3, ignoreErrors: [SyntaxError] });
    play(circuit, 'x.x.');
    fail(circuit, 1, new SyntaxError());
    circuit.acquire().release();
    expect(counts(circuit)).toEqual([4, 2]);
  });
});

describe('a count window', () => {
  it('holds the last samplingSize calls', () => {
    const { circuit } = rig({ samplingSize: 3, failureRatio: 1 });
    const seen = [...'xx..x...'].map((call) => (play(circuit, call), counts(circuit).join('/')));
    expect(seen).toEqual(['1/1', '2/2', '3/2', '3/1', '3/1', '3/1', '3/1', '3/0']);
  });

  it('holds them however old they are, whatever samplingDuration says', () => {
    const { circuit, clock } = rig({ samplingSize: 3, samplingDuration: 10 });
    play(circuit, 'x.');
    clock.advance(86_400_000);
    expect(counts(circuit)).toEqual([2, 1]);
  });

  it('keeps its size when a close empties it', () => {
    const { circuit } = rig({ samplingSize: 3 });
    fail(circuit, 3);
    circuit.close();
    expect(counts(circuit)).toEqual([0, 0]);
    succeed(circuit, 5);
    expect(counts(circuit)).toEqual([3, 0]);
  });
});
