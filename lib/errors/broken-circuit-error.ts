import { brand } from './brand';
import { findCause } from './find-cause';

/** A circuit refused a call, which did not run. The message is fixed text, safe to show to anyone. */
export class BrokenCircuitError extends Error {
  static {
    brand(this, 'BrokenCircuitError');
  }

  /** `'ERR_CIRCUIT_OPEN'`, or `'ERR_CIRCUIT_ISOLATED'` on an `IsolatedCircuitError`. */
  readonly code: 'ERR_CIRCUIT_OPEN' | 'ERR_CIRCUIT_ISOLATED' = 'ERR_CIRCUIT_OPEN';
  /** The name of the circuit that refused. */
  readonly circuit: string;
  /** Whole milliseconds until a call may be admitted. Absent when the circuit is isolated. */
  declare readonly retryAfter?: number;
  /** Always 503. */
  readonly status = 503;
  /** Always 503, under the name that Nest and Fastify read. */
  readonly statusCode = 503;
  #issuer: object | undefined;

  constructor(circuit: string, retryAfter?: number, message = 'Circuit breaker is open') {
    // During an outage refusals are the whole load, and capturing frames is most of an error's cost.
    // Reflect.set, because assignment throws where the built-ins are frozen.
    const limit: unknown = Reflect.get(Error, 'stackTraceLimit');
    Reflect.set(Error, 'stackTraceLimit', undefined);
    super(message);
    Reflect.set(Error, 'stackTraceLimit', limit);
    this.circuit = circuit;
    if (retryAfter !== undefined) this.retryAfter = retryAfter;
    this.stack = `${this.name}: ${message}\n    in circuit ${JSON.stringify(circuit)}`;
  }

  /** The refusal that `error` is or wraps as a `cause`, the way SDKs wrap what `fetch` throws. */
  static find(error: unknown): BrokenCircuitError | undefined {
    const found = findCause(error, (link) => link instanceof BrokenCircuitError);
    return found as BrokenCircuitError | undefined;
  }

  /** @internal Tells circuits apart where their names do not. */
  issuedBy(issuer: object): this {
    this.#issuer = issuer;
    return this;
  }

  /** @internal */
  isFromAnotherThan(issuer: object): boolean {
    return this.#issuer !== undefined && this.#issuer !== issuer;
  }
}
