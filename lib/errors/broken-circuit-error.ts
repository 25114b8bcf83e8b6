import { sharedByBuilds } from '../support/shared-by-builds';
import { unlessThrown } from '../support/values';
import { brand } from './brand';
import { findCause } from './find-cause';

/** Once there are any, knows a refusal that was given as a response, also in the error that an SDK made of it. */
export const refusalResponses = sharedByBuilds('refusals', (): { read?: RefusalReader } => ({}));
type RefusalReader = (value: unknown) => BrokenCircuitError | undefined;

/** `gate` tells circuits apart where their names do not. Until a probe has failed, the trouble may be a blip. */
type Issuer = Readonly<{ gate: object; hasProbeFailed: boolean }>;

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
  /** Set when only a part of the dependency is stopped: the names of the traits that single it out. */
  declare readonly part?: readonly string[];
  /** Always 503. */
  readonly status = 503;
  /** Always 503, under the name that Nest and Fastify read. */
  readonly statusCode = 503;
  #issuer: Issuer | undefined;
  #headers: Record<string, string> | undefined;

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

  /** `retry-after` in seconds, unless the circuit is isolated. Express, Fastify and Koa send these. */
  get headers(): Record<string, string> {
    const { retryAfter } = this;
    return (this.#headers ??=
      retryAfter === undefined ? {} : { 'retry-after': String(Math.ceil(retryAfter / 1000)) });
  }

  /** Middleware such as `@koa/cors` adds its own. */
  set headers(headers: Record<string, string>) {
    this.#headers = headers;
  }

  /** A 503 with `headers`, whose JSON has the code and the message, and no name. Hono sends this. */
  getResponse(): Response {
    const { status, code, message } = this;
    const headers = { ...this.headers, 'content-type': 'application/json' };
    const body = JSON.stringify({ error: { code, message } });
    return new Response(body, { status, statusText: 'Service Unavailable', headers });
  }

  /**
   * The refusal that `error` is, wraps or lists as an `AggregateError` does. It also knows the 503 of
   * `refusal: 'response'`, and the error that an SDK makes of that.
   */
  static find(error: unknown): BrokenCircuitError | undefined {
    // A set grows while it is iterated, and visits an error that lists itself only once.
    const errors = new Set([error]);
    let found: BrokenCircuitError | undefined;
    for (const next of errors) {
      findCause(next, (link) => {
        if (Array.isArray(link.errors)) for (const it of link.errors) errors.add(it);
        return (found = BrokenCircuitError.of(link));
      });
      if (found) break;
    }
    return found;
  }

  /** @internal The refusal that one error or response stands for, whatever its causes. */
  static of(value: unknown): BrokenCircuitError | undefined {
    const { read } = refusalResponses;
    return unlessThrown(() => (value instanceof BrokenCircuitError ? value : read?.(value)));
  }

  /** @internal A copy or a proxy of a refusal has none. */
  get issuer(): Issuer | undefined {
    return #issuer in this ? this.#issuer : undefined;
  }

  /** @internal */
  issuedBy(issuer: Issuer | undefined, part: readonly string[] | undefined): this {
    this.#issuer = issuer;
    if (part) Object.assign(this, { part });
    return this;
  }
}

/** A circuit that is held open by hand refused a call. No time ends that, so it has no `retryAfter`. */
export class IsolatedCircuitError extends BrokenCircuitError {
  static {
    brand(this, 'IsolatedCircuitError');
  }

  /** Always `'ERR_CIRCUIT_ISOLATED'`. */
  override readonly code = 'ERR_CIRCUIT_ISOLATED';

  constructor(circuit: string) {
    super(circuit, undefined, 'Circuit breaker is isolated');
  }
}
