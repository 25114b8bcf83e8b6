import { Latency, type LatencyRecord } from './latency';
import { QueueWatch } from './queue-watch';
import type { SentCall } from './sent-call';
import { Thaw } from './thaw';
import { MIN_PATIENCE } from './tuning';

/** Learns from successes what is normal, for a circuit and for its routes, and keeps trouble out of that. */
export class Norms {
  readonly latency: Latency;
  #answeredAt = 0;
  #silenceEndedAt = 0;
  #queue: QueueWatch | undefined;
  #thaw: Thaw | undefined;

  constructor(record: LatencyRecord | undefined) {
    this.latency = new Latency(record);
  }

  /** Whether the latest answer was not prompt, and whether the latest few have come ever later. */
  get queue(): 'none' | 'possible' | 'rising' {
    return this.#queue?.isRising ? 'rising' : this.#queue ? 'possible' : 'none';
  }

  /** Follows the queue that a success may have stood in, and says whether that is an overload. */
  seesOverload(call: SentCall, now: number, isExpected: boolean): boolean {
    if (call.latency.isPrompt(call.waited)) this.#queue = undefined;
    else this.#queue ??= new QueueWatch(call);
    return !!this.#queue?.add(call, now, isExpected);
  }

  forgetQueue(): void {
    this.#queue = undefined;
  }

  learn(call: SentCall, now: number, isWell: boolean): void {
    const { waited, latency, hasOvertaken } = call;
    if (now - this.#answeredAt > MIN_PATIENCE) {
      [this.#silenceEndedAt, this.#thaw] = [Math.floor(now), undefined];
    }
    this.#answeredAt = Math.floor(now);
    if (call.sentAt < this.#silenceEndedAt && !latency.isPrompt(waited)) {
      this.#thaw ??= new Thaw(this.#silenceEndedAt);
      if (this.#thaw.explains(call, [latency, this.latency], now)) return;
    }
    if (this.#queue?.isRising) return;

    const isTypical = isWell && !call.isOverdue;
    latency.learn(waited, now, isTypical, hasOvertaken);
    if (latency !== this.latency) this.latency.learn(waited, now, isTypical, hasOvertaken);
  }
}
