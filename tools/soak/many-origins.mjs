import {
  CircuitBreakerRegistry,
  ManualClock,
  ManualControl,
  ResilientFetchClient,
} from 'ofetch-breaker';
import { limit, limitGrowth, measure } from './measure.mjs';

const ORIGINS = 1_000_000;
const DEFAULT_CAPACITY = 10_000;
const SMALL_CAPACITY = 100;

async function visit(maxCircuits, { status, control }) {
  const manualControl = control && new ManualControl();
  if (control === 'isolated') manualControl.isolate();
  // The clock stands still, so no break ends.
  const registry = new CircuitBreakerRegistry({ maxCircuits, clock: new ManualClock() });
  const response = new Response(null, { status });
  const client = new ResilientFetchClient({
    registry,
    circuit: { threshold: 1, manualControl },
    fetch: async () => response,
    ignoreResponseError: true,
  });

  let largest = 0;
  const options = { fallback: () => undefined };
  const run = await measure(ORIGINS, async (index) => {
    await client.fetch(`https://host-${index}.test/`, options);
    largest = Math.max(largest, registry.size);
  });
  return { ...run, largest, registry, manualControl };
}

function limitStates(registry, state, when) {
  const count = [...registry].filter((circuit) => circuit.state === state).length;
  limit(count === DEFAULT_CAPACITY, `${state} ${when}: ${count} circuits`);
}

/** Calls each of a million origins once, which leaves its circuit in `scenario.state`. */
export async function manyOrigins(scenario) {
  const small = (await visit(SMALL_CAPACITY, scenario)).late;
  const run = await visit(undefined, scenario);
  const { early, late, largest, registry, manualControl } = run;
  const µs = (time) => `${time.toFixed(1)} µs`;

  limit(largest === DEFAULT_CAPACITY, `most circuits held: ${largest} (limit ${DEFAULT_CAPACITY})`);
  limitStates(registry, scenario.state, 'at the end');
  limit(late <= early * 2, `a call: ${µs(early)} early, ${µs(late)} late (limit 2x)`);
  // A search of the whole registry would cost the same early and late, but not at two sizes.
  limit(
    late <= small * 2,
    `a call: ${µs(small)} with ${SMALL_CAPACITY} circuits, ${µs(late)} with ${DEFAULT_CAPACITY} (limit 2x)`,
  );
  // The cache of parsed origins fills and empties within this.
  limitGrowth(run, 3);
  if (manualControl) {
    manualControl.isolate();
    limitStates(registry, 'isolated', 'after isolate()');
    manualControl.close();
    limitStates(registry, 'closed', 'after close()');
  }
}
