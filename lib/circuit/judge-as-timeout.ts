import type { JudgedCall, Judgement } from '../classify/judgement';
import type { Outcome } from '../classify/outcome';
import { TimeoutError } from '../errors/timeout-error';
import type { Settings } from '../options/settings';

/** Slowness as a failure, unless the call's options do not hold timeouts against the dependency. */
export function judgeAsTimeout(
  call: JudgedCall & { readonly settings: Settings },
  message: string,
): { judgement: Judgement; outcome: Outcome } | undefined {
  const outcome = { type: 'error', error: new TimeoutError(message) } as const;
  const judgement = call.settings.classifier.judge(outcome, call);
  return judgement.verdict === 'failure' ? { judgement, outcome } : undefined;
}
