import type { Gate } from '../call/gate';
import type { Judgement } from '../classify/judgement';
import type { Outcome } from '../classify/outcome';
import type { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';

const nothing = (): void => undefined;

/** Stands in for the circuit of a call with `circuit: false`. It counts nothing, and judges for the fallback. */
export function bypass(name: string, registry: CircuitBreakerRegistry): Gate {
  return {
    name,
    admit(context, layer) {
      const settings = layer.over(registry.host.settings);
      const report = registry.host.events.report.bind(registry.host.events, context);
      const judge = (outcome: Outcome): Judgement =>
        settings.classifier.judge(outcome, { context, settings, circuit: registry, report });
      return {
        isProbe: false,
        mayRetry: true,
        end: judge,
        beginStream: judge,
        answered: nothing,
        retried: nothing,
        settle: nothing,
        release: nothing,
      };
    },
  };
}
