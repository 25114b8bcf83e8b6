import { metrics, trace, type Attributes, type Meter } from '@opentelemetry/api';
import { having, problemsIn, problemsWith, rejectProblems } from '../support/rules';
import { REGISTRY, type CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';
import { ledgerOf } from './instruments';
import { onTransition } from './on-transition';

/** What `new CircuitMetrics()` takes. */
export interface CircuitMetricsOptions {
  /** Where the instruments are made. Default: a meter of the global provider, which must be set by now. */
  meter?: Meter;
}

const RULES = { meter: having('addBatchObservableCallback', 'an OpenTelemetry Meter') };

/**
 * Reports a registry's circuits to OpenTelemetry: six `circuit_breaker.*` instruments, read at
 * collection, and an event on the active span for each refusal and transition.
 */
export class CircuitMetrics {
  readonly #subscriptions: (() => void)[];

  /** @throws CircuitOptionsError with every problem of `registry` and `options`. */
  constructor(registry: CircuitBreakerRegistry, options: CircuitMetricsOptions = {}) {
    rejectProblems([
      ...problemsWith('registry', registry, REGISTRY),
      ...problemsIn(options, RULES),
    ]);
    // Nothing here listens to `settled`, which is what keeps a call through a closed circuit free.
    this.#subscriptions = [
      ledgerOf(options.meter ?? metrics.getMeter('ofetch-breaker')).follow(registry),
      ...onTransition(registry, (circuit, state, reason) => {
        addSpanEvent('circuit_breaker.transition', { circuit, state, ...(reason && { reason }) });
      }),
      registry.on('refused', ({ context, error }) => {
        addSpanEvent('circuit_breaker.refused', { circuit: context.name, code: error.code });
      }),
    ];
  }

  /** Stops reading the registry and adding events to spans. Its gauges go to 0, and its counters stay. */
  dispose(): void {
    for (const unsubscribe of this.#subscriptions.splice(0)) unsubscribe();
  }
}

function addSpanEvent(name: string, attributes: Attributes): void {
  const span = trace.getActiveSpan();
  if (span?.isRecording()) span.addEvent(name, attributes);
}
