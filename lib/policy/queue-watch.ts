import type { Report, SentCall } from './sent-call';
import { MOMENT, QUEUE_RISES } from './tuning';

type Answer = Pick<SentCall, 'sentAt' | 'waited'>;

/**
 * Follows a spell with no prompt answer. It is a queue when even the quickest answer of each second is
 * slower than that of the second before: a dependency that is only slow does not keep getting slower.
 */
export class QueueWatch {
  #rises = 0;
  #secondEndsAt = -Infinity;
  #quickest: Answer | undefined;
  #before: Answer | undefined;

  constructor(
    private readonly firstWait: number,
    private readonly firstInFlight: number,
  ) {}

  /** Whether answers have begun to look like a queue's, and so say nothing of what is normal. */
  get isRising(): boolean {
    return this.#rises >= QUEUE_RISES / 2;
  }

  /** Says whether the queue is now certain, and long enough to act on. One that `isExpected` soon is. */
  add({ call: { sentAt, waited, latency }, now, flight }: Report, isExpected: boolean): boolean {
    if (now > this.#secondEndsAt) {
      this.#rises = hasRisen(this.#before, this.#quickest) ? this.#rises + 1 : 0;
      [this.#before, this.#quickest] = [this.#quickest, undefined];
      this.#secondEndsAt = now + MOMENT;
    }
    if (waited < (this.#quickest?.waited ?? Infinity)) this.#quickest = { sentAt, waited };
    const length = this.#before?.waited ?? 0;
    if (isExpected && this.#rises > 0 && length > 1.5 * this.firstWait) return true;
    // Callers that each await their call make no queue, however slow their pages become.
    const hasPiledUp = flight.waiting >= this.firstInFlight + QUEUE_RISES;
    return hasPiledUp && this.#rises >= QUEUE_RISES && length > latency.late;
  }
}

/** The calls of one batch wait ever longer for each other, and that is no news: the later must have left later. */
function hasRisen(earlier: Answer | undefined, later: Answer | undefined): boolean {
  if (!earlier || !later) return false;
  const apart = later.sentAt - earlier.sentAt;
  return apart > MOMENT / 10 && later.waited - earlier.waited > apart / 10;
}
