import type { CircuitState } from '../options/attachments';
import type { CircuitOptions, LayerOptions } from '../options/circuit-options';
import type { CircuitDefaults } from '../options/defaults';
import { CIRCUIT_RULES, layerProblems } from '../options/validate';
import { fixedBreak } from '../policy/breaks';
import { Policy, type Closing, type Decision } from '../policy/policy';
import type { PolicyRecord } from '../policy/policy-status';
import type { WindowShape } from '../policy/sampling-window';
import type { PolicyRules } from '../policy/sent-call';
import { MIN_BREAK } from '../policy/tuning';
import { CIRCUIT_NAME, DURATION_OR_ZERO } from '../support/rules';
import { problemsWith, rejectProblems } from '../support/rules';
import { triggerOf, type Call, type CallReport } from './call';
import { CallRunner } from './call-runner';
import { CircuitGate } from './circuit-gate';
import { StandaloneHost, type CircuitHost, type CircuitObserver } from './circuit-host';
import { restored, type CircuitRecord } from './circuit-record';
import { snapshotOf } from './circuit-snapshot';
import type { CircuitExplanation, CircuitSnapshot } from './circuit-snapshot';
import { emptyTotals, type CircuitStatus } from './circuit-status';
import { CLOSE, isByHand, openingFor } from './command';
import type { Cause, Command, Opening, Trigger } from './command';
import { describeFailure } from './describe-failure';
import { chooseBreak, openPhase } from './opening';
import type { IssueTerms, Part } from './part';
import {
  failedProbesOf,
  halfOpened,
  leftOfBreak,
  wholeMs,
  type HalfOpen,
  type Phase,
} from './phase';
import { Lease } from './probe-lease';

const ACQUITTAL = { how: 'acquittal' } as const;
const RULES = { ...CIRCUIT_RULES, name: CIRCUIT_NAME };
/** No transition leads back to this very phase, so new circuits can share it. */
const NEW: Phase = { state: 'closed' };

/** A part's circuit shares the gate of the whole, and only its part hears of it. */
interface PartHost extends Pick<CircuitHost, 'observers'> {
  readonly gate: CircuitGate;
}

/** The circuit of one dependency. It stops calls for a break when that fails, then probes it once. */
export class OriginCircuit extends CallRunner {
  /** The name that errors, events and snapshots give this circuit. */
  readonly name: string;
  readonly #host: Pick<CircuitHost, 'observers'>;
  #policy: Policy;
  #phase = NEW;
  /** The latest probe's. */
  #lease: Lease | undefined;
  #totals = emptyTotals();
  /** The calls up to this one came before the totals were replaced, and stay out of them. */
  #uncounted = 0;
  #lastHandled: string | undefined;

  /** @throws CircuitOptionsError with every problem of `options`. */
  constructor(options?: CircuitOptions);
  /** @internal A registry's circuit takes up its options when it is first used. */
  constructor(options: { name: string }, host: CircuitHost | PartHost);
  constructor(options: CircuitOptions = {}, given?: CircuitHost | PartHost) {
    super();
    if (!given) rejectProblems(layerProblems(options, RULES));
    const { name = 'default', ...own } = options;
    this.name = name;
    const host = (this.#host = given ?? new StandaloneHost(this, own));
    this.gate = 'gate' in host ? host.gate : new CircuitGate(this, host);
    this.#policy = new Policy({ window: this.gate.setup.window, streak: 0 }, 0);
    if (!given) this.gate.setup.reconfigure();
  }

  /** `'closed'`, `'open'`, `'half-open'` or `'isolated'`. It stays `'open'` until a call probes it. */
  get state(): CircuitState {
    return this.#phase.state;
  }

  /** The class, code and status of the latest failure since the circuit last closed. */
  get lastHandled(): string | undefined {
    return this.#lastHandled;
  }

  /** The options in force: the defaults under every layer, with the latest client's or decorator's. */
  get options(): Readonly<CircuitDefaults & LayerOptions> {
    return this.gate.setup.inForce;
  }

  /** Refuses every call until `close()`. */
  isolate(): void {
    this.command({ to: 'isolated' }, 'hand');
  }

  /** Ends a break or an isolation, those of its parts too, and clears the evidence. */
  close(): void {
    this.command(CLOSE, 'hand');
  }

  /** Starts a break of `ms` milliseconds, by default the usual one. An isolated circuit stays so. */
  open(ms?: number): void {
    if (ms !== undefined) rejectProblems(problemsWith('ms', ms, DURATION_OR_ZERO));
    this.command({ to: 'open', reason: 'manual', ms }, 'hand');
  }

  /** Why the circuit is open, or why it is not, with what it has learnt. Asking changes nothing. */
  explain(): CircuitExplanation {
    return this.gate.explain();
  }

  /** The circuit's state and counts, as plain JSON. */
  snapshot(): CircuitSnapshot {
    return snapshotOf(this.name, this.status(), this.gate.partSnapshots());
  }

  /** `snapshot()`, so that a circuit can go straight into a response or a log. */
  toJSON(): CircuitSnapshot {
    return this.snapshot();
  }

  /** @internal */
  get phase(): Phase {
    return this.#phase;
  }

  /** @internal */
  get lease(): Lease | undefined {
    return this.#lease;
  }

  /** @internal */
  get latency(): Policy['latency'] {
    return this.#policy.latency;
  }

  /** @internal */
  get observers(): readonly CircuitObserver[] {
    return this.#host.observers;
  }

  /** @internal */
  status(): CircuitStatus {
    const [phase, { clock, settings }] = [this.#phase, this.gate.setup];
    const [now, { rules }] = [clock.now(), settings];
    this.#age(now);
    return Object.assign(this.#policy.status(rules, now), this.gate.status(now), {
      now,
      phase,
      rules,
      isDryRun: !!settings.named.observeOnly && phase.state !== 'isolated',
      retryAfter: this.#waitAt(now, rules),
      probeDueIn:
        phase.state === 'open' ? leftOfBreak(phase, now) : (this.#lease?.blocksFor(now) ?? 0),
      totals: { ...this.#totals },
      lastHandled: this.#lastHandled,
    });
  }

  /** @internal */
  issue(call: Call, now: number, { latency, haste, least, hasWaited }: IssueTerms): number {
    this.#age(now);
    const before = this.#phase;
    const wait = Math.max(least, this.#waitAt(now, call.rules, call));
    const isDue = before.state === 'open' || this.#lease?.yieldsTo(haste, now);
    const mayHasten = isDue && before.state !== 'closed' && before.reason !== 'manual' && !least;
    if (!this.#policy.arrived(call, now, wait, mayHasten ? haste : undefined))
      return this.#refuse(wait);
    call.begin(now, this, latency, haste);
    return before.state === 'closed' ? 0 : this.#beginProbe(call, wait > 0 || hasWaited);
  }

  /** @internal */
  actOn(call: Call, report: CallReport): Decision {
    const { stage, verdict, outcome, now } = report;
    this.#age(now);
    const phase = this.#phase;
    const standing = call.phase !== phase ? 'past' : phase.state === 'closed' ? 'closed' : 'probe';
    const decision = this.#policy.reported(call, report, standing);
    const counted = decision === 'void' ? 'ignore' : verdict;
    if (stage === 'end' && call.number > this.#uncounted) {
      this.#totals[counted === 'ignore' ? 'ignored' : counted]++;
    }
    if (counted === 'failure' && outcome && standing !== 'past') {
      this.#lastHandled = describeFailure(outcome, call, stage === 'overdue');
    }
    if (phase !== this.#phase || decision === 'single-out') return decision;
    if (decision || standing === 'probe') this.#follow(decision, call, report);
    if (standing !== 'past' && counted !== 'ignore') {
      for (const observer of this.observers) observer.judged?.(this, call, report);
    }
    return decision;
  }

  /** @internal */
  command(command: Command, by: Cause | Trigger): void {
    const trigger = typeof by === 'string' ? this.gate.triggerFor(by) : by;
    const { cause } = trigger;
    for (const observer of this.observers) observer.commanded?.(this, command, cause);
    const [phase, now] = [this.#phase, this.gate.setup.clock.now()];
    this.#age(now);
    if (command.to === 'open') this.#open(command, trigger);
    else if (command.to === 'closed') {
      if (isByHand(cause)) this.gate.closeParts();
      this.#close(command, trigger);
    } else if (command.to === 'isolated') {
      const byControl = cause === 'control' || cause === 'attachment';
      if (phase.state === 'isolated' && (byControl || !phase.byControl)) return;
      const before = this.status();
      this.#policy.opened('manual', phase.state === 'closed', now);
      this.#enter({ state: 'isolated', reason: 'manual', byControl }, trigger, before);
    } else if (phase.state === 'open') {
      const moved = now + command.ms < phase.until ? fixedBreak(command.ms) : phase.break;
      this.#phase = { ...phase, until: now + command.ms, break: moved, isShared: true };
    } else this.#lease?.expireAt(now + command.ms);
    this.gate.review();
  }

  /** @internal */
  divide(part: Part, record: PolicyRecord<WindowShape>): OriginCircuit {
    const circuit = new OriginCircuit({ name: this.name }, { observers: [part], gate: this.gate });
    circuit.#policy = new Policy(record, this.gate.setup.clock.now());
    [circuit.#totals, circuit.#lastHandled] = [this.#totals, this.#lastHandled];
    return circuit;
  }

  /** @internal */
  refit(window: WindowShape, isFirst: boolean): void {
    const { clock, settings } = this.gate.setup;
    const now = clock.now();
    const present = this.#policy.status(settings.rules, now).window;
    if (present.size !== window.size || present.duration !== window.duration) {
      this.#policy = new Policy({ ...this.#policy.save(now), window }, now);
    }
    if (isFirst) for (const observer of this.observers) observer.adopted?.(this);
    this.gate.review();
  }

  /** @internal */
  save(): CircuitRecord {
    const policy = this.#policy.save(this.gate.setup.clock.now());
    return { ...this.snapshot(), halfOpenAttempts: failedProbesOf(this.#phase), ...policy };
  }

  /** @internal Silently puts the circuit where a stored one stood `age` ms ago, or makes it as new. */
  load(record?: CircuitRecord, age = 0): void {
    this.gate.startOver(!record);
    const before = this.status();
    const stored = restored(record, before, this.gate.setup.window, before.now - age);
    [this.#policy, this.#totals] = [stored.policy, stored.totals];
    [this.#uncounted, this.#lastHandled] = [before.calls, record?.lastHandled];
    this.#enter(stored.phase, this.gate.triggerFor('restore'), before);
  }

  /** Whole milliseconds until a call may be admitted: 0 if it would be now. It takes nothing. */
  #waitAt(now: number, rules: PolicyRules, call?: Call): number {
    const phase = this.#phase;
    if (phase.state === 'closed') return this.#policy.untilRoom(rules, now);
    if (phase.state === 'open') return leftOfBreak(phase, now, call);
    if (phase.state === 'isolated') return Infinity;
    const verdictWithin = rules.tunesBreaks ? MIN_BREAK : rules.fixedBreak;
    return wholeMs(Math.min(this.#lease?.blocksFor(now) ?? 0, verdictWithin));
  }

  #refuse(wait: number): number {
    this.#totals.refused++;
    return wait;
  }

  #age(now: number): void {
    const outage = this.#policy.age(now);
    if (outage) for (const observer of this.observers) observer.outageEnded?.(this, outage);
  }

  // Transitions. Each sets the phase first, and tells users after.

  /** The probe's slot is taken before anyone hears, so that a callback's own call cannot take it. */
  #beginProbe(call: Call, isEarly: boolean): number {
    const before = this.status();
    const { phase, now } = before;
    if (phase.state === 'open') this.#phase = halfOpened(phase, now);
    call.begin(now, this, undefined, call.haste);
    this.#lease = new Lease(call, before, isEarly);
    for (const observer of this.observers) observer.probing?.(this);
    if (phase.state === 'open') this.#enter(this.#phase, triggerOf(call), before);
    // `onHalfOpened` may have moved the circuit on.
    if (this.#phase.state === 'closed') call.begin(now, this);
    return call.isCurrent ? 0 : this.#refuse(this.#waitAt(now, call.rules) || 1);
  }

  #follow(decision: Exclude<Decision, 'single-out'>, call: Call, report: CallReport): void {
    const [phase, trigger] = [this.#phase, triggerOf(call, report)];
    if (decision === 'acquit') {
      if (phase.state === 'closed' || phase.reason !== 'manual') this.#close(ACQUITTAL, trigger);
    } else if (decision && decision !== 'void' && decision !== 'pass') {
      this.#open(openingFor(decision, report.judgement, call), trigger);
    } else if (phase.state === 'half-open') {
      // Others in the fleet may have seen a hang, so a cancelled probe proves nothing there.
      const isInVain = decision !== 'pass' || (report.givenUp === 'cancellation' && phase.isShared);
      if (!isInVain) this.#passProbe(phase, trigger, report);
      else if (this.#lease?.call === call) this.#lease.expireAt(report.now);
    }
  }

  #passProbe(phase: HalfOpen, trigger: Trigger, report: CallReport): void {
    const successes = phase.successes + 1;
    if (successes < trigger.settings.rules.successThreshold)
      this.#enter({ ...phase, successes }, trigger, this.status());
    // A break by hand was no sign of trouble, so no probation follows it.
    else if (phase.reason === 'manual') this.#close(CLOSE, trigger);
    else if (report.acquits) this.#close(ACQUITTAL, trigger);
    else {
      const { held } = this.status();
      this.#close({ how: 'probation', failedProbes: phase.failedProbes, held }, trigger);
    }
  }

  #open(opening: Opening, trigger: Trigger): void {
    const before = this.status();
    const { phase, now } = before;
    if (phase.state === 'isolated') return;
    const chosen = chooseBreak(opening, trigger, before, this.gate.events);
    // The generator is the user's, and may have moved the circuit itself.
    if (phase !== this.#phase) return;
    this.#policy.opened(opening.reason, phase.state === 'closed', now);
    this.#enter(openPhase(opening, chosen, before), trigger, before);
  }

  #close(closing: Closing, trigger: Trigger): void {
    const before = this.status();
    this.#policy.closed(closing, trigger.settings.rules, before.now);
    if (closing.how !== 'as-it-was') this.#lastHandled = undefined;
    const phase: Phase = before.phase.state === 'closed' ? before.phase : { state: 'closed' };
    this.#enter(phase, trigger, before);
  }

  #enter(phase: Phase, trigger: Trigger, before: CircuitStatus): void {
    this.#phase = phase;
    if (phase !== this.#lease?.call.phase) this.#lease = undefined;
    const transition = { ...trigger, before, after: this.status() };
    for (const observer of this.observers) observer.changed?.(this, transition);
    this.gate.review();
  }
}
