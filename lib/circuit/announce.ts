import type { ClosedEvent, OpenedEvent, TransitionEvent } from '../options/circuit-options';
import type { CircuitEvents } from './circuit-events';
import type { Transition } from './circuit-status';
import { isByHand } from './command';
import { summarise } from './summary';

/** Tells a caller's callback and the listeners of a transition, if it is news to them. */
export function announce(events: CircuitEvents, transition: Transition): void {
  const { cause, before, after, context, settings } = transition;
  const [from, to] = [before.phase.state, after.phase.state];
  const { onOpened, onHalfOpened, onClosed } = settings.named;
  if (cause === 'restore' || (from === to && to !== 'open')) return;
  if (to === 'closed') events.announce('closed', closedEvent(transition), onClosed);
  else if (to !== 'half-open') events.announce('opened', openedEvent(transition), onOpened);
  else {
    const event = { context, ...(after.isDryRun && { dryRun: true as const }) };
    events.announce('halfOpened', event, () => onHalfOpened?.(context));
  }
}

export function openedEvent(transition: Transition): OpenedEvent {
  const { after } = transition;
  const stop =
    after.phase.state === 'open'
      ? { ...after.phase, breakDuration: after.phase.break.duration }
      : { reason: 'manual' as const, summary: summarise(after), breakDuration: Infinity };
  const { reason, summary, breakDuration } = stop;
  return { ...eventOf(transition), breakDuration, reason, summary };
}

export function closedEvent(transition: Transition): ClosedEvent {
  const { limit } = transition.after;
  return { ...eventOf(transition), ...(limit && { limit }) };
}

function eventOf({ cause, context, outcome, before, after }: Transition): TransitionEvent {
  const { isDryRun } = after.phase.state === 'closed' ? before : after;
  return {
    context,
    ...(outcome && { outcome }),
    manual: isByHand(cause),
    ...(isDryRun && { dryRun: true }),
  };
}
