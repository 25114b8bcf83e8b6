import type { Cause } from '../circuit/trigger';
import { monotonicClock } from '../support/clock';
import type { OriginCircuit } from '../circuit/origin-circuit';
import type { Command, Ending } from './fleet-record';
import type { ServerClock } from './server-clock';

/** Decides what news from the fleet does to one circuit, given the circuit's own reasons. */
export class Follower {
  readonly #machine: OriginCircuit;
  readonly #clock: ServerClock;
  #cause: Cause = 'restore';
  /** When the circuit last stopped calls for a reason of its own, on the monotonic clock. */
  #stoppedAt: number | undefined;
  /** The fleet's probe passed, which counts as this process's latest outcome. */
  #isVouchedFor = false;

  constructor(machine: OriginCircuit, clock: ServerClock) {
    this.#machine = machine;
    this.#clock = clock;
    this.changed('restore');
  }

  /** Whether a break is running that failures caused, here or in the fleet. */
  get isInEarnedBreak(): boolean {
    const machine = this.#machine;
    const isEarned =
      this.#cause === 'fleet' || (this.#cause !== 'hand' && machine.health.evidence.streak > 0);
    return isEarned && machine.phase.state === 'open' && machine.retryAfter() > 0;
  }

  /** Why the circuit last changed phase. */
  get cause(): Cause {
    return this.#cause;
  }

  changed(cause: Cause): void {
    const { state } = this.#machine.phase;
    this.#cause = cause;
    const isOwnReason =
      state === 'isolated'
        ? cause === 'attachment' || cause === 'restore'
        : state !== 'closed' && cause !== 'fleet';
    if (isOwnReason) this.#stoppedAt = monotonicClock.now();
  }

  /** From here on the fleet's order of commands decides, whatever stopped the circuit before. */
  submit(): void {
    this.#stoppedAt = undefined;
  }

  /** Carries out a command from another process. A close does not end an outage that began after it. */
  obey({ state, at }: Command, isInOutage: boolean): void {
    const machine = this.#machine;
    const current = machine.phase.state;
    if (state === 'isolated') {
      this.submit();
      if (current !== 'isolated') machine.isolateFor('operator');
    } else if (current === 'isolated' || (current !== 'closed' && !isInOutage)) {
      if (this.#isNews(at)) machine.closeFor('operator');
    }
  }

  /** The fleet is in a break for `ms` more. */
  takeBreak(ms: number, failedProbes: number): void {
    const machine = this.#machine;
    const {
      phase,
      health: { evidence },
      totals,
    } = machine;
    if (phase.state === 'closed') {
      // However many others fail, a process for which the dependency works keeps calling it.
      const isWell = evidence.streak === 0 && (totals.success > 0 || this.#isVouchedFor);
      if (!isWell) machine.openFor('fleet', ms, failedProbes);
    } else if (phase.state === 'open') {
      machine.rescheduleProbe(Math.max(machine.retryAfter(), ms), failedProbes);
    }
  }

  /** The fleet's outage is over. */
  recover({ at, by }: Ending): void {
    const machine = this.#machine;
    const { phase, totals } = machine;
    // A process that has never called is spared in every outage.
    if (by === 'probe' && totals.failure + totals.refused > 0) this.#isVouchedFor = true;
    if (phase.state === 'closed' || phase.state === 'isolated') return;
    if (by === 'probe') {
      if (this.#cause !== 'hand' && this.#isNews(at)) machine.closeFor('fleet');
    } else if (this.#cause === 'fleet') {
      // The outage was no outage. What failed here still counts, so a sick process trips by itself.
      machine.closeFor('fleet', true);
    }
  }

  /** A close from before the circuit stopped for its own reasons does not undo that. */
  #isNews(at: number): boolean {
    return this.#stoppedAt === undefined || at >= this.#clock.at(this.#stoppedAt);
  }
}
