import { describeOutcome, MAX_DESCRIPTION } from '../classify/describe-outcome';
import type { JudgedCall } from '../classify/judgement';
import type { Outcome } from '../classify/outcome';
import type { Settings } from '../options/settings';
import { callSafely } from '../support/call-safely';

/** One short line about a failure: the caller's own `describeFailure`, else its class, code and status. */
export function describeFailure(
  outcome: Outcome,
  { named }: Settings,
  call: Pick<JudgedCall, 'report'>,
): string {
  const text =
    named.describeFailure && callSafely(named.describeFailure, outcome, call.report.bind(call));
  if (typeof text !== 'string') return describeOutcome(outcome);
  // Joined anew, because a slice would keep the whole of a long message alive.
  return Array.from(text.slice(0, MAX_DESCRIPTION))
    .join('')
    .replace(/[\p{Cc}\u2028\u2029]+/gu, ' ');
}
