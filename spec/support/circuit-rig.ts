import {
  BrokenCircuitError,
  CircuitBreakerRegistry,
  ManualClock,
  type CircuitOptions,
  type ExecuteOptions,
  type OriginCircuit,
  type RegistryOptions,
} from 'ofetch-breaker';

/** A registry on a manual clock, with the transitions and errors that it has reported. */
export function registryRig(options: RegistryOptions = {}) {
  const clock = new ManualClock();
  const registry = new CircuitBreakerRegistry({ clock, ...options });
  const transitions: string[] = [];
  const errors: unknown[] = [];
  for (const event of ['opened', 'halfOpened', 'closed'] as const) {
    registry.on(event, () => transitions.push(event));
  }
  registry.on('error', ({ error }) => errors.push(error));
  return { clock, registry, transitions, errors };
}

/** A circuit named `db` in such a registry. */
export function rig(options?: CircuitOptions) {
  const parts = registryRig();
  return { ...parts, circuit: parts.registry.circuit('db', options) };
}

/** A circuit that one failure has just opened, by default for 5 seconds. */
export function openRig(options?: CircuitOptions) {
  const parts = rig({ threshold: 1, breakDuration: 5000, ...options });
  fail(parts.circuit);
  return parts;
}

/** An open circuit whose break is over, so that its next call is the probe. */
export function dueRig(options?: CircuitOptions) {
  const parts = openRig(options);
  parts.clock.advance(parts.circuit.snapshot().retryAfter!);
  return parts;
}

export function succeed(circuit: OriginCircuit, times = 1) {
  for (let call = 0; call < times; call++) circuit.acquire().succeed();
}

export function fail(circuit: OriginCircuit, times = 1, error: unknown = new Error('down')) {
  for (let call = 0; call < times; call++) circuit.acquire().fail(error);
}

/** Makes one call for each character: `.` succeeds and `x` fails. */
export function play(circuit: OriginCircuit, calls: string) {
  for (const call of calls) (call === 'x' ? fail : succeed)(circuit);
}

/** How many more failures in a row it takes to open a circuit; `Infinity` if 1,000 do not. */
export function failuresToOpen(circuit: OriginCircuit) {
  let failures = 0;
  for (; circuit.state === 'closed'; failures++) {
    if (failures === 1000) return Infinity;
    fail(circuit);
  }
  return failures;
}

/** What a function throws. One that returns fails the spec. */
export function thrownBy(fn: () => unknown) {
  try {
    fn();
  } catch (error) {
    return error as Error & Record<string, unknown>;
  }
  throw new Error('Expected the function to throw');
}

/** The circuit's refusal of one call. A circuit that admits it fails the spec. */
export function refusal(circuit: OriginCircuit) {
  const error = thrownBy(() => circuit.acquire());
  if (error instanceof BrokenCircuitError) return error;
  throw error;
}

/** A call that hangs until it is told how to end. Both ways resolve to what its caller got. */
export function hang(circuit: OriginCircuit, options?: ExecuteOptions<unknown>) {
  let end: { resolve(value: unknown): void; reject(error: unknown): void };
  const ended = circuit
    .execute(() => new Promise((resolve, reject) => (end = { resolve, reject })), options)
    .catch((error: unknown) => error);
  return {
    succeed: (value: unknown = 'ok') => (end.resolve(value), ended),
    fail: (error: unknown = new Error('down')) => (end.reject(error), ended),
  };
}

/** A function that throws `error`. */
export function throwing(error: unknown = new Error('down')) {
  return (): never => {
    throw error;
  };
}

/** An error that carries an HTTP status. */
export function statusError(status: number) {
  return Object.assign(new Error(`status ${status}`), { status });
}

/** Makes `count` calls one after another, each of which succeeds after `ms`. */
export async function answerIn(
  { circuit, clock }: Pick<ReturnType<typeof rig>, 'circuit' | 'clock'>,
  ms: number,
  count = 20,
) {
  for (let call = 0; call < count; call++) await circuit.execute(() => clock.advance(ms));
}

/** Lets the break run out, and passes the probe. */
export function recover({ circuit, clock }: Pick<ReturnType<typeof rig>, 'circuit' | 'clock'>) {
  clock.advance(circuit.snapshot().retryAfter!);
  succeed(circuit);
}

export const ABORT = new DOMException('The caller left', 'AbortError');
export const TIMEOUT = new DOMException('Too slow', 'TimeoutError');
