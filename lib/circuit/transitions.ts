// Every arrow of the state diagram. A transition sets the phase first, and tells users after.
import type { CircuitContext, Outcome, Verdict } from '../classify/outcome';
import type { ClosedEvent } from '../options/circuit-options';
import type { Settings } from '../options/settings';
import { chooseBreak } from './choose-break';
import type { Cause } from './circuit-observer';
import type { Permit } from './permit';
import type { HalfOpen, Isolated, Open, Phase } from './phase';
import { ProbeLease } from './probe-lease';
import type { StateMachine } from './state-machine';
import { meetsRatioRule, meetsStreakRule } from './trip-rules';

/** Who is behind a transition: whose settings and callbacks apply, and what they are told. */
interface Agent {
  readonly cause: Cause;
  readonly settings: Settings;
  readonly context: CircuitContext;
  readonly outcome?: Outcome;
}

/** Adds the verdict on a call of the current phase to the evidence, and acts on it. */
export function weigh(
  permit: Permit,
  verdict: Verdict,
  now: number,
  outcome: Outcome | undefined,
  askedBreak: number | undefined,
): void {
  const { machine } = permit;
  if (verdict === 'success') machine.evidence.addSuccess(now);
  else if (verdict === 'failure' && outcome) machine.evidence.addFailure(outcome, now);
  if (verdict === 'failure' || permit.phase.state !== 'closed')
    act(permit, verdict, outcome, askedBreak);
  if (machine.host.observers.length > 0) tellWeighed(permit, verdict);
}

function act(permit: Permit, verdict: Verdict, outcome: Outcome | undefined, askedBreak = 0): void {
  const { machine, phase, settings, context } = permit;
  const { streak, window } = machine.evidence;
  const agent = { cause: 'call', settings, context, outcome } as const;
  if (phase.state !== 'half-open') {
    const opens =
      meetsStreakRule(settings, streak, window.calls) || meetsRatioRule(settings, window);
    if (opens) trip(machine, agent, askedBreak);
  } else if (verdict === 'failure') trip(machine, agent, askedBreak);
  else if (verdict === 'success') passProbe(machine, phase, agent);
  else if (phase.lease === permit) phase.lease = undefined;
}

function tellWeighed(permit: Permit, verdict: Verdict): void {
  for (const observer of permit.machine.host.observers) observer.weighed?.(permit, verdict);
}

/** Gives a call the probe's slot. It is taken before anyone hears, so a callback's own call is refused. */
export function admitProbe(
  machine: StateMachine,
  settings: Settings,
  context: CircuitContext,
): ProbeLease {
  const before = machine.phase;
  const phase: HalfOpen =
    before.state === 'half-open'
      ? before
      : { state: 'half-open', failedProbes: failedProbes(before), successes: 0 };
  if (phase !== before) enter(machine, phase, 'call');
  const lease = (phase.lease = new ProbeLease(machine, settings, context));
  if (phase !== before) {
    const { onHalfOpened } = settings.named;
    machine.host.events.announce('halfOpened', { context }, () => onHalfOpened?.(context));
  }
  return lease;
}

/** Opens for `ms`, or for the usual break. Only `close` ends an isolation, so this leaves one alone. */
export function open(
  machine: StateMachine,
  cause: Cause,
  ms?: number,
  probes = failedProbes(machine.phase),
): void {
  const { phase } = machine;
  if (phase.state === 'isolated') return;
  const agent = latestCaller(machine, cause);
  machine.evidence.window.expire(machine.now());
  const duration = ms ?? chooseBreak(machine, agent.settings, agent.context, probes);
  if (machine.phase === phase) beginBreak(machine, agent, duration, probes);
}

export function isolate(machine: StateMachine, cause: Cause): void {
  for (const observer of machine.host.observers) observer.commanded?.(machine, 'isolated', cause);
  const { phase } = machine;
  const byControl = cause === 'control' || cause === 'attachment';
  if (phase.state !== 'isolated') {
    stop(machine, { state: 'isolated', byControl }, latestCaller(machine, cause), Infinity);
  } else if (phase.byControl && !byControl) {
    enter(machine, { state: 'isolated', byControl }, cause);
  }
}

export function close(machine: StateMachine, cause: Cause): void {
  for (const observer of machine.host.observers) observer.commanded?.(machine, 'closed', cause);
  if (machine.phase.state === 'closed') machine.evidence.clear();
  else resume(machine, latestCaller(machine, cause));
}

/** Changes the phase without a word to users. */
export function enter(machine: StateMachine, phase: Phase, cause: Cause): void {
  machine.phase = phase;
  for (const observer of machine.host.observers) observer.changed?.(machine, cause);
}

export function failedProbes(phase: Phase): number {
  return 'failedProbes' in phase ? phase.failedProbes : 0;
}

function trip(machine: StateMachine, agent: Agent, askedBreak: number): void {
  const { phase } = machine;
  const { settings, context } = agent;
  const probes = phase.state === 'half-open' ? phase.failedProbes + 1 : 0;
  const duration = Math.max(
    chooseBreak(machine, settings, context, probes),
    Math.min(askedBreak, settings.get('maxRetryAfter')),
  );
  // The generator is the user's, and may have moved the circuit itself.
  if (machine.phase === phase) beginBreak(machine, agent, duration, probes);
}

function passProbe(machine: StateMachine, phase: HalfOpen, agent: Agent): void {
  const successes = phase.successes + 1;
  if (successes >= agent.settings.get('successThreshold')) resume(machine, agent);
  else enter(machine, { ...phase, successes, lease: undefined }, 'call');
}

function beginBreak(machine: StateMachine, agent: Agent, duration: number, probes: number): void {
  const until = machine.now() + duration;
  stop(machine, { state: 'open', failedProbes: probes, until }, agent, duration);
}

function stop(machine: StateMachine, phase: Open | Isolated, agent: Agent, duration: number): void {
  enter(machine, phase, agent.cause);
  const event = { ...eventOf(agent), breakDuration: duration };
  machine.host.events.announce('opened', event, agent.settings.named.onOpened);
}

function resume(machine: StateMachine, agent: Agent): void {
  machine.evidence.clear();
  enter(machine, { state: 'closed' }, agent.cause);
  machine.host.events.announce('closed', eventOf(agent), agent.settings.named.onClosed);
}

function latestCaller(machine: StateMachine, cause: Cause): Agent {
  return { cause, settings: machine.setup.latest, context: { name: machine.name } };
}

function eventOf({ cause, context, outcome }: Agent): ClosedEvent {
  return { context, ...(outcome && { outcome }), manual: cause !== 'call' && cause !== 'fleet' };
}
