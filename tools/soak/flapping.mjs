import {
  CircuitBreakerRegistry,
  CircuitBroken,
  ManualClock,
  ResilientFetchClient,
} from 'ofetch-breaker';
import { limit, limitGrowth, measure } from './measure.mjs';

const CALLS = 5_000_000;
/** The dependency is up for this many calls, then down for as many. */
const SPELL = 50;

/** Five million calls, by every way in, to a dependency that keeps failing and recovering. */
export async function flapping() {
  const clock = new ManualClock();
  const registry = new CircuitBreakerRegistry({
    clock,
    circuit: { threshold: 3, breakDuration: 100, slowCallDuration: 1000 },
  });
  const heard = { opened: 0, halfOpened: 0, closed: 0, refused: 0, settled: 0, error: 0 };
  for (const event of Object.keys(heard)) registry.on(event, () => heard[event]++);

  let isUp = true;
  const [well, ill] = [200, 503].map((status) => new Response(null, { status }));
  const transport = async () => (isUp ? well : ill);
  const work = async () => {
    if (!isUp) throw new Error('down');
  };

  const name = 'https://flapping.test';
  const client = new ResilientFetchClient({ registry, fetch: transport });
  const circuit = registry.circuit(name);
  const method = CircuitBroken({ registry, name })(work, { kind: 'method', name: 'work' });
  // One signal for the life of the process, as a server's shutdown signal is.
  const { signal } = new AbortController();
  const ways = [
    () => client.fetch(name),
    () => client.create({ circuit: { threshold: 3 } }).fetch(name, { signal, timeout: 1000 }),
    () => client.native(name),
    () => circuit.execute(work, { signal, timeout: 1000 }),
    () => method(),
  ];

  const run = await measure(CALLS, (index) => {
    isUp = index % (2 * SPELL) >= SPELL;
    clock.advance(9);
    return ways[index % ways.length]().catch(() => undefined);
  });

  const outages = CALLS / (2 * SPELL);
  const counted = heard.settled + heard.refused;
  limit(counted === CALLS, `calls counted: ${counted}, of which ${heard.refused} refused`);
  limit(heard.closed === outages, `recoveries: ${heard.closed} from ${outages} outages`);
  limit(heard.error === 0, `errors reported: ${heard.error}`);
  limitGrowth(run, 1);
}
