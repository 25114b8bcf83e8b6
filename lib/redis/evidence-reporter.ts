import { monotonicClock } from '../support/clock';
import type { OriginCircuit } from '../circuit/origin-circuit';
import type { Settings } from '../options/settings';
import type { FleetLink } from './fleet-link';
import type { Report } from './fleet-record';

/** Single failures are everyday noise, and would cost a healthy fleet traffic. */
export const MIN_STREAK = 2;
const REPORT_INTERVAL = 100;
/**
 * A process leaves out reports from before it joined, which may be its own from before a crash. An open
 * circuit has no further failure to report, so it shows that it lives by repeating its trip.
 */
const TRIP_REPEATS = 10;
const REPEAT_INTERVAL = 1000;

/** Pools one circuit's failures with those of other processes, and opens the fleet when they suffice. */
export class EvidenceReporter {
  readonly #machine: OriginCircuit;
  readonly #link: FleetLink;
  /** Whether Redis may hold a report of ours. */
  #stands = false;
  #sentAt = -Infinity;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(machine: OriginCircuit, link: FleetLink) {
    this.#machine = machine;
    this.#link = link;
  }

  /** Reports at once, or when the interval since the last report is over. */
  reportSoon(): void {
    const wait = this.#sentAt + REPORT_INTERVAL - monotonicClock.now();
    if (wait <= 0) void this.#report();
    else this.#timer ??= setTimeout(() => void this.#report(), wait);
  }

  /** Reports at once, and again while the break runs here alone. */
  reportTrip(repeats = TRIP_REPEATS): Promise<void> {
    const machine = this.#machine;
    const reporting = this.#report();
    if (repeats > 0 && machine.retryAfter() > REPEAT_INTERVAL) {
      this.#timer = setTimeout(() => void this.reportTrip(repeats - 1), REPEAT_INTERVAL);
    }
    return reporting;
  }

  withdraw(): void {
    this.hush();
    if (!this.#stands) return;
    this.#stands = false;
    void this.#link.send(this.#machine.name, { type: 'report' });
  }

  /** Drops a report that is waiting for its turn. */
  hush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  async #report(): Promise<void> {
    this.hush();
    const machine = this.#machine;
    const {
      name,
      phase,
      health: { evidence },
    } = machine;
    const { streak, window } = evidence;
    const report = { streak, calls: window.calls, tripped: phase.state !== 'closed' };
    this.#stands = true;
    this.#sentAt = monotonicClock.now();
    const result = await this.#link.send(name, {
      type: 'report',
      report,
      joinedAt: this.#link.joinedAt,
    });

    const settings = machine.settings;
    if (!result || !this.#isStillTrue() || !showsOutage(result.reports, settings)) return;
    const ms =
      machine.phase.state === 'open' ? machine.retryAfter(settings) : machine.nextBreak().duration;
    const revision = result.record?.revision ?? 0;
    await this.#link.send(name, { type: 'open', revision, ms: Math.ceil(ms) });
  }

  #isStillTrue(): boolean {
    return this.#stands && this.#machine.phase.state !== 'isolated';
  }
}

/** The worst reporter is left out, so that one sick process cannot open another's circuit. */
function showsOutage(reports: Report[], settings: Settings): boolean {
  const others = reports
    .toSorted((a, b) => Number(b.tripped) - Number(a.tripped) || b.streak - a.streak)
    .slice(1);
  const sum = (key: 'streak' | 'calls'): number => others.reduce((total, it) => total + it[key], 0);
  return (
    others.some((it) => it.tripped) ||
    settings.policy.showsOutage({ streak: sum('streak'), calls: sum('calls') })
  );
}
