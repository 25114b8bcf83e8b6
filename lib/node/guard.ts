import type { Admission } from '../call/guarded-call';
import type { CircuitContext } from '../classify/outcome';
import { httpOrigin } from '../http/circuit-name';
import { isHandedOver } from '../http/native-fetch';
import { requestTraits } from '../http/request-traits';
import { NO_LAYER } from '../options/caller-layer';
import type { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';

/** Picks requests by their URL, and their method in upper case. */
export type Ignore = (url: URL, request: { method: string }) => boolean;

/** Decides which requests have a circuit, whatever sends them. */
export class Guard {
  readonly #registry: CircuitBreakerRegistry;
  readonly #ignore: Ignore | undefined;
  #isRetired = false;

  constructor(registry: CircuitBreakerRegistry, ignore: Ignore | undefined) {
    this.#registry = registry;
    this.#ignore = ignore;
  }

  /** The name of a request's circuit. A tunnel has none, since the requests that go through it have. */
  circuitOf(href: string, method: string): string | undefined {
    if (this.#isRetired || method === 'CONNECT' || isHandedOver(href)) return undefined;
    const origin = httpOrigin(href);
    return origin && this.#ignore?.(new URL(href), { method }) ? undefined : origin;
  }

  admit(context: CircuitContext, timeout?: number): Admission {
    const terms = { signal: context.signal, timeout, source: requestTraits };
    return this.#registry.obtain(context.name, false).gate.admit(context, NO_LAYER, terms);
  }

  /** Others may have kept or wrapped what was installed. From now on that lets everything pass. */
  retire(): void {
    this.#isRetired = true;
  }
}
