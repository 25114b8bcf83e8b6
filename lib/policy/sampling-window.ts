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

export function emptyWindow({ size, duration = 0 }: WindowShape): SamplingWindow {
  return size ? new CountWindow(size) : new TimeWindow(duration);
}

/** `savedAt` is the moment of saving, on the clock that the window will run on. */
export function restoreWindow(record: WindowRecord, savedAt: number): SamplingWindow {
  return 'size' in record ? CountWindow.restore(record) : TimeWindow.restore(record, savedAt);
}
