// The words for what a circuit does, in events, logs and `explain()`. They hold no data of any call.
import type { OpenReason } from '../policy/policy-status';
import { BLIP } from '../policy/tuning';
import type { CircuitStatus, PartSnapshot } from './circuit-status';
import type { DryRunTotals } from './dry-run';

/** What `explain()` gives. Times are milliseconds. */
export interface CircuitExplanation {
  /** A sentence or two on why the circuit is open, or why it is not although calls fail or wait. */
  summary: string;
  /** The calls that are waiting for an answer. */
  inFlight: number;
  /** How long the oldest of them has waited: 0 if there is none. */
  oldestCall: number;
  /** How long a typical success takes: 0 before the first. */
  usualLatency: number;
  /** How long a call may go unanswered before that counts as a failure. Each route also has its own. */
  patience: number;
  parts: PartSnapshot[];
  /** Under `observeOnly`: how the calls that would have been refused really ended. */
  dryRun?: DryRunTotals;
}

/** Why a circuit with this status stops calls. With `isAsked`, the dependency has chosen for how long. */
export function whyOpened(reason: OpenReason, status: CircuitStatus, isAsked = false): string {
  const { window, streak, lastHandled, usualLatency, outage } = status;
  const latest = lastHandled ? ` (${lastHandled})` : '';
  const run = `${count(streak, 'call')}${streak > 1 ? ' in a row' : ''} failed`;
  const failures = `${streak >= window.failures ? run : failedShare(status)}${latest}`;
  const usual = usualLatency ? `, where ${duration(usualLatency)} is usual` : '';
  const causes: Record<OpenReason, string> = {
    failures,
    'failure-ratio': `${failedShare(status)}${latest}`,
    relapse: `${failures} soon after it had closed`,
    hang: `Calls went unanswered: ${waiting(status)}${usual}`,
    overload: `Answers came ever later: ${waiting(status)}${usual}`,
    probe: `The probe failed${latest}, ${duration(outage?.age ?? 0)} into the outage`,
    fleet: 'Other processes saw an outage',
    manual: 'It was opened by hand',
  };
  return `${causes[reason]}.${isAsked ? ' Retry-After set the break.' : ''}`;
}

/** Why a circuit is open, or why it is not although calls fail or wait. `parts` are those that are stopped. */
export function summarise(status: CircuitStatus, parts: PartSnapshot[], isFlaky: boolean): string {
  const { phase, window, objection, limit, oldestCall, usualLatency } = status;
  if (phase.state === 'isolated') return phase.summary;
  if (phase.state !== 'closed') {
    const next = phase.state === 'open' ? 'The next probe is due in' : 'Its probe may take another';
    const wait = status.probeDueIn ? `${next} ${duration(status.probeDueIn)}` : '';
    return `${phase.summary} ${wait || 'The next call will probe'}.`;
  }
  const names = [...new Set(parts.map((it) => `(${it.part.join(', ')})`))].slice(0, 3).join(', ');
  const news = [
    parts.length > 0 && `It stops ${count(parts.length, 'part')} by ${names}, and no other call`,
    isFlaky && 'Calls of one part fail often, but enough of them succeed',
    limit && `It lets ${count(limit, 'call')} out at once, to find what the dependency can take`,
    window.failures > 0 && `${failedShare(status)}${objection ? `, but ${objection}` : ''}`,
    oldestCall > Math.max(BLIP, 4 * usualLatency) && whyWaiting(status),
  ].filter(Boolean);
  return `${news.slice(0, 2).join('. ') || 'No recent call has failed, and none is late'}.`;
}

export function duration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${Math.round(ms / 10) / 100} s`;
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}

function failedShare({ window }: CircuitStatus): string {
  return `${window.failures} of the last ${count(window.calls, 'call')} failed`;
}

function waiting({ inFlight, oldestCall }: CircuitStatus): string {
  if (inFlight === 0) return 'their callers gave up';
  return `${count(inFlight, 'call')} had waited for up to ${duration(oldestCall)}`;
}

function whyWaiting({ inFlight, oldestCall, silentFor, patience, rules }: CircuitStatus): string {
  const calls = `It has ${count(inFlight, 'call')} in flight, the oldest for ${duration(oldestCall)}`;
  if (!rules.seesHangs && !rules.slowAfter) return `${calls}, but slowCallDuration is off`;
  if (oldestCall < patience) return `${calls}, but none is overdue before ${duration(patience)}`;
  if (silentFor < patience) return `${calls}, but other calls are being answered`;
  return `${calls}, but too few have been found overdue: they are found as further calls come, and later on a slow or new route`;
}
