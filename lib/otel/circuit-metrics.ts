import { metrics, trace, type Attributes, type Meter } from '@opentelemetry/api';
import type { CircuitEventMap } from '../circuit/circuit-events';
import { REGISTRY, type CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';
import { checkOptions, having, problemsWith } from '../support/rules';
import { ledgerOf } from './instruments';

/** What `new CircuitMetrics()` takes. */
export interface CircuitMetricsOptions {
  /** Where the instruments are made. Default: a meter of the global provider, which must be set by now. */
  meter?: Meter;
}

const RULES = { meter: having('addBatchObservableCallback', 'an OpenTelemetry Meter') };

/**
 * Reports a registry's circuits to OpenTelemetry: `circuit_breaker.*` instruments, read at
 * collection, and an event on the active span for each refusal and transition.
 */
export class CircuitMetrics {
  readonly #subscriptions: (() => void)[];

  /** @throws CircuitOptionsError with every problem of `registry` and `options`. */
  constructor(registry: CircuitBreakerRegistry, options: CircuitMetricsOptions = {}) {
    checkOptions(options, RULES, problemsWith('registry', registry, REGISTRY));
    // Nothing here listens to `settled`, which is what keeps a call through a closed circuit free.
    this.#subscriptions = [
      ledgerOf(options.meter ?? metrics.getMeter('ofetch-breaker')).follow(registry),
      registry.on('opened', (event) => {
        const state = event.breakDuration === Infinity ? 'isolated' : 'open';
        addEvent('transition', event, { state, reason: event.reason });
      }),
      registry.on('halfOpened', (event) => addEvent('transition', event, { state: 'half-open' })),
      registry.on('closed', (event) => addEvent('transition', event, { state: 'closed' })),
      registry.on('refused', (event) => {
        const { code, part } = event.error;
        addEvent('refused', event, { code, ...(part && { part: [...part] }) });
      }),
    ];
  }

  /** Stops reading the registry and adding events to spans. Its gauges go to 0, and its counters stay. */
  dispose(): void {
    for (const unsubscribe of this.#subscriptions.splice(0)) unsubscribe();
  }
}

type Event = CircuitEventMap['halfOpened'];

function addEvent(name: string, { context, dryRun }: Event, attributes: Attributes): void {
  const span = trace.getActiveSpan();
  const all = { circuit: context.name, ...attributes, ...(dryRun && { dry_run: true }) };
  if (span?.isRecording()) span.addEvent(`circuit_breaker.${name}`, all);
}
