import type { Admission } from '../call/guarded-call';
import type { CircuitContext } from '../classify/outcome';
import { handoverOf } from '../http/native-fetch';
import { httpOrigin } from '../http/request-parts';
import { requestTraits } from '../http/request-traits';
import { NO_LAYER } from '../options/settings';
import type { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';

/** Picks requests by their URL, and their method in upper case. */
export type Ignore = (url: URL, request: { method: string }) => boolean;

/** Decides which requests have a circuit, whatever sends them. */
export class Guard {
  #isRetired = false;

  constructor(
    private readonly registry: CircuitBreakerRegistry,
    private readonly ignore: Ignore | undefined,
  ) {}

  /** The name of a request's circuit. A tunnel has none, since the requests that go through it have. */
  circuitOf(href: string, method: string): string | undefined {
    if (this.#isRetired || method === 'CONNECT' || handoverOf(href)) return undefined;
    const origin = httpOrigin(href);
    return origin && this.ignore?.(new URL(href), { method }) ? undefined : origin;
  }

  admit(context: CircuitContext, timeout?: number): Admission {
    const terms = { signal: context.signal, timeout, source: requestTraits };
    return this.registry.obtain(context.name, false).gate.admit(context, NO_LAYER, terms);
  }

  /** Others may have kept or wrapped what was installed. From now on that lets everything pass. */
  readonly retire = (): unknown => (this.#isRetired = true);
}
