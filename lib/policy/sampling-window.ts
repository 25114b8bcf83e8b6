import { CountWindow, type CountWindowRecord } from './count-window';
import { TimeWindow, type TimeWindowRecord } from './time-window';

/** A window, stored. */
export type WindowRecord = TimeWindowRecord | CountWindowRecord;

/** How far a window reaches: `size` calls if that is set, else `duration` milliseconds. */
export interface WindowShape {
  readonly size?: number;
  readonly duration?: number;
}

/** The recent calls of a circuit. The counts are as of the latest `add` or `expire`. */
export interface SamplingWindow extends WindowShape {
  readonly calls: number;
  readonly failures: number;
  add(failed: boolean, now: number): void;
  expire(now: number): void;
  save(now: number): WindowRecord;
}

/** A stored window, or an empty one. `savedAt` is the moment of saving, on the clock that it will run on. */
export function windowFrom(source: WindowRecord | WindowShape, savedAt: number): SamplingWindow {
  if ('outcomes' in source) return CountWindow.restore(source);
  if ('size' in source && source.size) return new CountWindow(source.size);
  return 'age' in source
    ? TimeWindow.restore(source, savedAt)
    : new TimeWindow(source.duration ?? 0);
}
