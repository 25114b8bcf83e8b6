import { describeOutcome, MAX_DESCRIPTION } from '../classify/describe-outcome';
import type { Outcome } from '../classify/outcome';
import { callSafely } from '../support/call-safely';
import type { Call } from './call';

/** One short line about a failure: the caller's own `describeFailure`, else its class, code and status. */
export function describeFailure(
  outcome: Outcome,
  call: Pick<Call, 'settings' | 'report'>,
  isUnanswered: boolean,
): string {
  const { named } = call.settings;
  const text =
    named.describeFailure && callSafely(named.describeFailure, outcome, call.report.bind(call));
  if (typeof text !== 'string') return isUnanswered ? 'No answer' : describeOutcome(outcome);
  // Joined anew, because a slice would keep the whole of a long message alive.
  return Array.from(text.slice(0, MAX_DESCRIPTION))
    .join('')
    .replace(/[\p{Cc}\u2028\u2029]+/gu, ' ');
}
