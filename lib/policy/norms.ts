import { Latency, type LatencyRecord } from './latency';
import type { Report, SentCall } from './sent-call';
import { Thaw } from './thaw';
import { MIN_PATIENCE } from './tuning';

/** Learns from successes what is normal, for a circuit and for its routes, and keeps trouble out of that. */
export class Norms {
  readonly latency: Latency;
  #answeredAt = 0;
  #silenceEndedAt = 0;
  #thaw: Thaw | undefined;

  constructor(record: LatencyRecord | undefined) {
    this.latency = new Latency(record);
  }

  /** Whether answers come ever later, on a call's route or on all. */
  isQueueing({ latency }: SentCall): boolean {
    return latency.queue === 'rising' || this.latency.queue === 'rising';
  }

  /** What a success shows to be overloaded: all, or only its route, whose queue other routes would hide. */
  overloadOf(call: SentCall, report: Report, isExpected: boolean): 'all' | 'route' | undefined {
    const isOfRoute =
      call.latency !== this.latency && call.latency.seesOverload(call, report, false);
    if (this.latency.seesOverload(call, report, isExpected)) return 'all';
    return isOfRoute ? 'route' : undefined;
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
    if (this.isQueueing(call)) return;

    const isTypical = isWell && !call.isOverdue;
    latency.learn(waited, now, isTypical, hasOvertaken);
    if (latency !== this.latency) this.latency.learn(waited, now, isTypical, hasOvertaken);
  }
}
