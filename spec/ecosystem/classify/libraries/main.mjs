// Prints what circuits make of real libraries' errors. Jest cannot load their ESM and WebAssembly.
import { CircuitBreakerRegistry, FailureClassifier, ManualClock } from 'ofetch-breaker';

const FALLBACK = Symbol('fallback');

/** Runs a call through a new circuit that one failure opens. */
async function run(call, options) {
  const registry = new CircuitBreakerRegistry({ clock: new ManualClock() });
  const circuit = registry.circuit('any', { threshold: 1, breakDuration: 1, ...options });
  const seen = {};
  registry.on('settled', ({ verdict }) => (seen.verdict = verdict));
  await circuit.execute(call, { fallback: () => FALLBACK }).then(
    (result) => (seen.fellBack = result === FALLBACK),
    () => {},
  );
  return { ...seen, ...circuit.snapshot() };
}

/** How a call ended, as far as a user can tell it from what circuits do. */
async function observe(call) {
  const ended = (async () => call())();
  const { verdict, fellBack, retryAfter, lastHandled } = await run(() => ended);
  const threw = await ended.then(
    () => false,
    () => true,
  );
  if (verdict === 'ignore') return { got: fellBack ? 'local fault' : 'never asked' };
  if (verdict === 'success') {
    const classifier = new FailureClassifier({ cancellation: 'ignore' });
    const again = await run(() => ended, { classifier });
    return { got: again.verdict === 'ignore' ? 'cancellation' : 'answer' };
  }
  if (threw && !fellBack) return { got: 'failure with no fallback' };
  if (retryAfter > 1) return { got: `failure for ${retryAfter / 1000} s`, lastHandled };
  return { got: (await isTimeout(ended)) ? 'timeout' : 'failure', lastHandled };
}

/** After a timeout, and after no other failure, a cancellation is no longer a success. */
async function isTimeout(ended) {
  const registry = new CircuitBreakerRegistry({ clock: new ManualClock() });
  const circuit = registry.circuit('any');
  let last;
  registry.on('settled', ({ verdict }) => (last = verdict));
  await circuit.execute(() => ended).catch(() => {});
  await circuit.execute(() => AbortSignal.abort().throwIfAborted()).catch(() => {});
  return last === 'ignore';
}

const groups = {};
for (const group of process.argv.slice(2)) {
  const rows = (groups[group] = []);
  const { default: checkAll } = await import(`./${group}.mjs`);
  await checkAll(async (name, expected, call) => {
    rows.push({ name, expected, ...(await observe(call)) });
  });
}
// The servers and clients are left open, and end with the process.
process.stdout.write(JSON.stringify(groups), () => process.exit());
