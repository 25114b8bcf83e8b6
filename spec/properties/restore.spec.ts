import fc from 'fast-check';
import type { BreakArguments, CircuitBreakerRegistry } from 'ofetch-breaker';
import learnt from '../registry/snapshot-v1-learnt.json';
import version1 from '../registry/snapshot-v1.json';
import { openRig, registryRig } from '../support/circuit-rig';
import { anyOptions, anyScript, Player, runs } from './circuit-scripts';

const viaJson = <T>(value: T): T => JSON.parse(JSON.stringify(value));

beforeEach(() => jest.spyOn(Date, 'now').mockReturnValue(version1.circuits[0].takenAt));

/** Either `input` is rejected whole, or every circuit that it leaves is sound and can recover. */
function tryRestore(input: unknown) {
  const { registry, clock, transitions, errors } = openRig();
  const before = registry.snapshot();
  try {
    registry.restore(input);
  } catch (error) {
    expect(String(error)).toMatch(/^TypeError: snapshot\S* must be /);
    expect(registry.snapshot()).toEqual(before);
    return 'rejected';
  }
  expect([transitions, errors]).toEqual([['opened'], []]);
  expectSound(registry);
  clock.advance(86_400_001);
  const stuck = [...registry].filter((circuit) => {
    if (circuit.state !== 'isolated') circuit.acquire().succeed();
    return circuit.state !== 'isolated' && circuit.state !== 'closed';
  });
  expect(stuck).toEqual([]);
  return 'accepted';
}

function expectSound(registry: CircuitBreakerRegistry) {
  const snapshot = viaJson(registry.snapshot());
  expect(snapshot.circuits.filter(({ calls, failures }) => !(failures <= calls))).toEqual([]);
  registryRig().registry.restore(snapshot);
}

/** The path to every value inside some JSON. */
function pathsIn(value: unknown): string[][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => [
    [key],
    ...pathsIn(inner).map((path) => [key, ...path]),
  ]);
}

describe('restore', () => {
  it('rejects arbitrary input whole, or leaves sound circuits', () => {
    const anything = fc.anything({ withBigInt: true, withNullPrototype: true, withMap: true });
    const input = fc.oneof(
      anything,
      fc.record({ version: fc.constant(1), circuits: fc.oneof(anything, fc.array(anything)) }),
    );
    fc.assert(
      fc.property(input, (value) => void tryRestore(value)),
      runs(300),
    );
  });

  it.each([version1, learnt])(
    'does the same with a real snapshot in which some values were changed or lost (%#)',
    (stored) => {
      const replacement = fc.oneof(
        fc.nat(12),
        fc.constantFrom(
          undefined,
          null,
          -1,
          0.5,
          1e9,
          2 ** 53,
          NaN,
          Infinity,
          true,
          '',
          '1',
          [],
          {},
        ),
        fc.constantFrom('closed', 'open', 'half-open', 'isolated', 'db', '__proto__', '0110'),
        fc.jsonValue({ maxDepth: 1 }),
      );
      const changes = fc.array(fc.tuple(fc.constantFrom(...pathsIn(stored)), replacement), {
        minLength: 1,
        maxLength: 2,
      });
      const results = new Set<string>();
      const property = fc.property(changes, (list) => {
        const snapshot = viaJson(stored);
        // The deepest first, so that each path still leads somewhere.
        for (const [path, value] of list.toSorted(([a], [b]) => b.length - a.length)) {
          const parent = path.slice(0, -1).reduce((inner, key) => inner[key], snapshot);
          parent[path.at(-1)!] = value;
        }
        results.add(tryRestore(snapshot));
      });
      fc.assert(property, runs(600));
      expect(results).toEqual(new Set(['accepted', 'rejected']));
    },
  );

  it('gives a circuit that goes on exactly as the original does', async () => {
    const property = fc.asyncProperty(anyOptions, anyScript, anyScript, async (...input) => {
      const [given, past, future] = input;
      const options = {
        ...given,
        // A call in flight does not travel with a snapshot, so none may count after it.
        slowCallDuration: false as const,
        breakDurationGenerator: (args: BreakArguments) =>
          Math.round(10 * (args.halfOpenAttempts + args.failureCount * args.failureRate)),
      };
      const [original, copy] = [new Player(options), new Player(options)];
      for (const step of past) await original.play(step);
      original.flying.length = 0;
      copy.rig.clock.advance(12_345);

      copy.rig.registry.restore(viaJson(original.rig.registry.snapshot()));

      if (original.circuit.state === 'half-open') original.circuit.open(0);
      const [expected, actual]: string[][] = [[], []];
      for (const step of [{ do: 'wait', ms: 0 } as const, ...future]) {
        for (const [player, trace] of [
          [original, expected],
          [copy, actual],
        ] as const) {
          await player.play(step);
          // That `open(0)` has a reason of its own.
          trace.push(JSON.stringify({ ...player.circuit.snapshot(), reason: undefined }));
        }
      }
      expect(actual).toEqual(expected);
    });
    await fc.assert(property, runs(200));
  });
});
