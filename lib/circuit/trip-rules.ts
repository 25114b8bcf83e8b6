import type { Settings } from '../options/settings';
import type { SamplingWindow } from './sampling-window';

/** `'auto'` trips a quiet origin at the minimum, and lets a busy one ride out a blip. */
const AUTO_MINIMUM = 5;
const AUTO_SHARE = 0.03;

/** Whether `streak` failures in a row, among the window's `calls`, should open a circuit. */
export function meetsStreakRule(settings: Settings, streak: number, calls: number): boolean {
  const { threshold, minimumThroughput, samplingSize } = settings.named;
  if (threshold === false) return false;
  if (typeof threshold === 'number') return streak >= threshold;
  const askedForRatioAlone = !threshold && (minimumThroughput ?? samplingSize) !== undefined;
  return !askedForRatioAlone && streak >= AUTO_MINIMUM && streak / calls >= AUTO_SHARE;
}

/** Whether the window's share of failures should open a circuit. */
export function meetsRatioRule(settings: Settings, window: SamplingWindow): boolean {
  const { threshold, failureRatio, minimumThroughput, samplingSize } = settings.named;
  const askedForStreakAlone =
    typeof threshold === 'number' &&
    (failureRatio ?? minimumThroughput ?? samplingSize) === undefined;
  return (
    !askedForStreakAlone &&
    window.calls >= Math.min(settings.get('minimumThroughput'), window.size ?? Infinity) &&
    // By division: 7 / 100 is exactly 0.07, while 0.07 * 100 is more than 7.
    window.failures / window.calls >= settings.get('failureRatio')
  );
}
