import type { CircuitStatus } from '../circuit/circuit-status';
import type { OriginCircuit } from '../circuit/origin-circuit';
import { nextBreak } from '../policy/breaks';
import type { PolicyRules } from '../policy/sent-call';
import { BLIP, QUIET } from '../policy/tuning';
import type { Timer } from '../support/abort';
import { monotonicClock } from '../support/clock';
import type { FleetLink } from './fleet-link';
import type { Outage, Report } from './fleet-record';
import { SAME_TURN, type Failure } from './script';

const REPORT_INTERVAL = 100;
/** A streak that a circuit's earlier failures would bring about more often than this is not worth a report. */
const EVERYDAY = 0.01;

/** Tells the fleet of one circuit's failures, and opens the fleet when those of several processes suffice. */
export class FailureReporter {
  /** Whether Redis may hold a report of ours. */
  #stands = false;
  #sentAt = -Infinity;
  #timer: Timer | undefined;

  constructor(
    private readonly circuit: OriginCircuit,
    private readonly link: FleetLink,
  ) {}

  /** Reports the circuit's run at once, or when the interval since the last report is over. */
  async report(): Promise<void> {
    const { circuit, link } = this;
    const [name, status] = [circuit.name, circuit.status()];
    // Judged now, since a run lasts until its latest failure and no longer.
    const run = runOf(status);
    const report = { ...run, tripped: circuit.state !== 'closed' };
    if ((!report.tripped && run.streak === 0) || circuit.gate.mayBePartial()) {
      this.withdraw();
      return;
    }
    const wait = report.tripped ? 0 : this.#sentAt + REPORT_INTERVAL - monotonicClock.now();
    this.hush();
    if (wait > 0) await new Promise((resolve) => (this.#timer = setTimeout(resolve, wait)));

    this.#stands = true;
    this.#sentAt = monotonicClock.now();
    const result = await link.send(name, { type: 'report', report, joinedAt: link.joinedAt });
    // The worst reporter is left out, so that one sick process cannot open another's circuit.
    const [, ...others] = (result?.reports ?? [])
      .map(([, it]) => it)
      .sort((a, b) => Number(b.tripped) - Number(a.tripped) || b.streak - a.streak);
    if (!result || !(this.#stands as boolean) || circuit.state === 'isolated') return;
    if (!others.some((it) => it.tripped) && !showOutage(status.rules, others)) return;
    const [revision, reporters] = [result.record?.revision ?? 0, result.reports.map(([id]) => id)];
    await link.send(name, { type: 'open', revision, reporters, ...this.#failure() });
  }

  /** Says that the probe which went out `at` has `failed`, or is unanswered, unless that is no news. */
  announce({ since, probedAt = 0 }: Outage, at: number, failed: boolean): void {
    if (at !== probedAt && Math.abs(at - probedAt) < SAME_TURN) return;
    const operation = { type: 'probe', since, at, failed, ...this.#failure() } as const;
    void this.link.send(this.circuit.name, operation);
  }

  withdraw(): void {
    this.hush();
    if (this.#stands) void this.link.send(this.circuit.name, { type: 'report' });
    this.#stands = false;
  }

  /** Drops a report that is waiting for its interval. */
  hush(): void {
    clearTimeout(this.#timer);
  }

  #failure(): Failure {
    const status = this.circuit.status();
    const { phase, lastHandled, rules, retryAfter } = status;
    const isClosed = phase.state === 'closed';
    return {
      ms: Math.ceil(isClosed ? nextBreak(rules, status).duration : retryAfter),
      reason: isClosed || phase.reason === 'fleet' ? 'failures' : phase.reason,
      // Redis's JSON has no room for half of a surrogate pair.
      lastHandled: lastHandled ? lastHandled.replace(/\p{Cs}/gu, '\uFFFD') : undefined,
    };
  }
}

/** A circuit's run. It has no streak while the policy puts the failures down to a rate limit. */
export function runOf(status: CircuitStatus): Omit<Report, 'tripped'> {
  const { streak, streakFor, usualLatency, window, outage, rules } = status;
  if (!rules.tunesOpening) return { streak, calls: window.calls };
  const brief = streakFor < BLIP + usualLatency;
  return { streak: outage?.isTolerated ? 0 : streak, calls: window.calls, brief };
}

/** Whether a circuit's streak stands out from its everyday failures. A single one never does. */
export function standsOut({ streak, window }: CircuitStatus): boolean {
  if (streak < 2) return false;
  const earlier = window.failures - streak;
  return earlier <= 0 || (earlier / (window.calls - streak)) ** streak < EVERYDAY;
}

/** Whether these runs would open an average one of their circuits, if it had seen them all. Ratios are not pooled. */
function showOutage({ tripRules }: PolicyRules, runs: Report[]): boolean {
  const streak = runs.reduce((sum, run) => sum + run.streak, 0);
  const earlier = runs.reduce((sum, run) => sum + Math.max(0, run.calls - run.streak), 0);
  if (earlier >= QUIET && runs.every((run) => run.brief)) return false;
  const run = { streak, calls: streak + earlier / runs.length };
  return tripRules.some((rule) => rule.reason === 'failures' && rule.isMetBy(run));
}
