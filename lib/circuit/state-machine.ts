import type { CircuitContext, Outcome, Verdict } from '../classify/outcome';
import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { IsolatedCircuitError } from '../errors/isolated-circuit-error';
import { TimeoutError } from '../errors/timeout-error';
import type { CallerLayer } from '../options/caller-layer';
import type { Settings } from '../options/settings';
import type { CircuitHost } from './circuit-host';
import { CircuitSetup, windowShape } from './circuit-setup';
import { emptyTotals, type CircuitTotals } from './circuit-snapshot';
import { monotonicClock, type Clock } from '../support/clock';
import { Evidence } from './evidence';
import { judge } from './judge';
import { Permit } from './permit';
import type { Phase } from './phase';
import { emptyWindow, restoreWindow } from './sampling-window';
import { SlowCallWatch } from './slow-call-watch';
import { admitProbe, weigh } from './transitions';

/** No transition leads back to this very phase, so new circuits can share it. */
const NEW: Phase = { state: 'closed' };

/** Rounds up, but not the last bits that subtracting two fractional times can leave. */
function wholeMs(ms: number): number {
  return Math.max(0, Math.ceil(ms - 1e-4));
}

/** One circuit's state, and the two steps of every call: `admit`, then `settle`. */
export class StateMachine {
  readonly name: string;
  readonly host: CircuitHost;
  readonly setup: CircuitSetup;
  readonly evidence: Evidence;
  phase = NEW;
  totals: CircuitTotals = emptyTotals();
  admitted = 0;
  inFlight = 0;
  #clock: Clock;
  #slowCalls: SlowCallWatch | undefined;

  constructor(name: string, host: CircuitHost) {
    this.name = name;
    this.host = host;
    this.setup = new CircuitSetup(this);
    this.evidence = new Evidence(emptyWindow(windowShape(host.settings)));
    this.#clock = host.settings.named.clock ?? monotonicClock;
  }

  now(): number {
    return this.#clock.now();
  }

  /** A permit for one call, or its refusal. Only a `timed` call can be found slow. */
  admit(
    context: CircuitContext,
    caller: CallerLayer | undefined,
    timed: boolean,
  ): Permit | BrokenCircuitError {
    const settings = this.setup.use(caller);
    const slowAfter = timed ? settings.slowCallDuration : undefined;
    let now: number | undefined;
    if (this.#slowCalls || slowAfter || this.host.events.listeners.settled.length > 0) {
      this.#countSlowCalls((now = this.now()));
    }

    const permit =
      this.phase.state === 'closed'
        ? new Permit(this, settings, context)
        : this.#admitDuringOutage(settings, context);
    if (!(permit instanceof Permit) || permit.counted) return permit;

    this.inFlight++;
    permit.startedAt = now;
    if (slowAfter && now !== undefined && permit.phase.state === 'closed') {
      (this.#slowCalls ??= new SlowCallWatch()).add(permit, now, slowAfter);
    }
    return permit;
  }

  settle(permit: Permit, verdict: Verdict, outcome?: Outcome, askedBreak?: number): void {
    const now = this.now();
    if (this.#slowCalls) this.#countSlowCalls(now);
    this.#count(permit, verdict, now, outcome, askedBreak);
  }

  /** Whole milliseconds until a call may be admitted, as far as can be known. */
  retryAfter(settings = this.setup.latest): number {
    const { phase } = this;
    switch (phase.state) {
      case 'closed':
        return 0;
      case 'open':
        return wholeMs(phase.until - this.now());
      case 'half-open':
        return wholeMs(Math.min(phase.lease?.remaining ?? 0, settings.get('breakDuration')));
      case 'isolated':
        return Infinity;
    }
  }

  /** Moves to another clock. What is left of the break, the lease and the window carries over. */
  useClock(clock: Clock): void {
    if (clock === this.#clock) return;
    const { phase, evidence } = this;
    const [before, after] = [this.now(), clock.now()];
    this.#clock = clock;
    this.#slowCalls = undefined;
    evidence.window = restoreWindow(evidence.window.save(before), after);
    if (phase.state === 'open') phase.until += after - before;
    if (phase.state === 'half-open' && phase.lease) phase.lease.expiresAt += after - before;
  }

  #admitDuringOutage(settings: Settings, context: CircuitContext): Permit | BrokenCircuitError {
    let wait = this.retryAfter(settings);
    if (wait === 0) for (const it of this.host.observers) wait ||= it.delayProbe?.(this) ?? 0;
    if (wait === 0) {
      const lease = admitProbe(this, settings, context);
      // `onHalfOpened` may have closed, opened or isolated the circuit.
      if (lease.phase === this.phase) return lease;
      if (this.phase.state === 'closed') return new Permit(this, settings, context);
      wait = this.retryAfter(settings);
    }

    const isolated = wait === Infinity;
    const error = isolated
      ? new IsolatedCircuitError(this.name)
      : new BrokenCircuitError(this.name, Math.ceil(wait));
    this.totals.refused++;
    this.host.events.emit('refused', { context, error: error.issuedBy(this) });
    if (isolated || !settings.named.observeOnly) return error;

    const dryRun = new Permit(this, settings, context);
    dryRun.counted = true;
    return dryRun;
  }

  #countSlowCalls(now: number): void {
    const slow = this.#slowCalls?.takeSlow(now);
    if (!slow?.length) return;
    const error = new TimeoutError('The call ran longer than slowCallDuration');
    const outcome = { type: 'error', error } as const;
    for (const permit of slow) {
      // A caller that does not hold timeouts against the dependency is judged by how its call ends.
      if (judge(permit, outcome) === 'failure') this.#count(permit, 'failure', now, outcome);
    }
  }

  #count(
    permit: Permit,
    verdict: Verdict,
    now: number,
    outcome?: Outcome,
    askedBreak?: number,
  ): void {
    if (permit.counted) return;
    permit.counted = true;
    permit.watch?.unlink();
    this.inFlight--;
    const { totals } = permit;
    if (verdict === 'success') totals.success++;
    else if (verdict === 'failure') totals.failure++;
    else totals.ignored++;

    if (permit.phase === this.phase) weigh(permit, verdict, now, outcome, askedBreak);

    const { events } = this.host;
    if (events.listeners.settled.length > 0) {
      const { context, startedAt = now } = permit;
      events.emit('settled', { context, outcome, verdict, duration: now - startedAt });
    }
  }
}
