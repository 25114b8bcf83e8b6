import { metrics, trace, type Attributes, type Meter } from '@opentelemetry/api';
import type { CircuitState } from '../options/attachments';
import { having, problemsIn, problemsWith, rejectProblems } from '../support/rules';
import { REGISTRY, type CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';
import { observeInstruments } from './instruments';
import { Ledger } from './ledger';

/** What `new CircuitMetrics()` takes. */
export interface CircuitMetricsOptions {
  /** Where the instruments are made. Default: a meter of the global provider, which must be set by now. */
  meter?: Meter;
}

const RULES = { meter: having('addBatchObservableCallback', 'an OpenTelemetry Meter') };

/**
 * Reports a registry's circuits to OpenTelemetry: four `circuit_breaker.*` instruments, read at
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
    const ledger = new Ledger(registry);
    const entered = (circuit: string, state: CircuitState): void => {
      ledger.countTransition(circuit, state);
      addSpanEvent('circuit_breaker.transition', { circuit, state });
    };

    // Nothing here listens to `settled`, which is what keeps a call through a closed circuit free.
    this.#subscriptions = [
      observeInstruments(options.meter ?? metrics.getMeter('ofetch-breaker'), ledger),
      registry.observe(ledger),
      registry.on('opened', ({ context, breakDuration }) => {
        entered(context.name, breakDuration === Infinity ? 'isolated' : 'open');
      }),
      registry.on('halfOpened', ({ context }) => {
        entered(context.name, 'half-open');
      }),
      registry.on('closed', ({ context }) => {
        entered(context.name, 'closed');
      }),
      registry.on('refused', ({ context, error }) => {
        addSpanEvent('circuit_breaker.refused', { circuit: context.name, code: error.code });
      }),
    ];
  }

  /** Stops reading the registry and adding events to spans. */
  dispose(): void {
    for (const unsubscribe of this.#subscriptions.splice(0)) unsubscribe();
  }
}

function addSpanEvent(name: string, attributes: Attributes): void {
  const span = trace.getActiveSpan();
  if (span?.isRecording()) span.addEvent(name, attributes);
}
