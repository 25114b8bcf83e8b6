import type { CircuitState } from '../options/attachments';
import type { OpenReason } from '../policy/policy';
import type { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';

/** Tells `listener` of each state that a circuit enters. Returns the functions that end that. */
export function onTransition(
  registry: CircuitBreakerRegistry,
  listener: (name: string, state: CircuitState, reason?: OpenReason) => void,
): (() => void)[] {
  return [
    registry.on('opened', ({ context, breakDuration, reason }) => {
      listener(context.name, breakDuration === Infinity ? 'isolated' : 'open', reason);
    }),
    registry.on('halfOpened', ({ context }) => {
      listener(context.name, 'half-open');
    }),
    registry.on('closed', ({ context }) => {
      listener(context.name, 'closed');
    }),
  ];
}
