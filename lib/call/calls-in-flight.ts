import type { Flight } from '../policy/sent-call';
import { LONGEST_WATCH, MIN_PATIENCE } from '../policy/tuning';
import { LinkedList } from '../support/linked-list';
import type { Call } from './call';

const NEVER = -1e9;

/** The calls that wait for an answer. It finds those that have waited too long, with no timer. */
export class CallsInFlight extends LinkedList<Call> implements Flight {
  /** How many still have a caller. */
  waiting = 0;
  /** Times are whole, which takes less memory. */
  answeredAt = NEVER;
  /** No call needs a look before this time. */
  #lookAt = NEVER;
  /** Found overdue and not yet counted, the oldest last. */
  #overdue: Call[] | undefined;
  /** Whether nothing has been answered since an overdue call left. */
  #isSilent = false;
  /** Whether someone has asked for the next arrival, which has so been counted already. */
  #isAsked = false;

  add(call: Call): void {
    this.push(call);
    if (call.isWaiting) this.waiting++;
    const dueAt = call.sentAt + (call.rules.slowAfter ?? MIN_PATIENCE / 2);
    if (dueAt < this.#lookAt) this.#lookAt = Math.floor(dueAt);
  }

  /** Says whether the call has overtaken one on its route. Once that is overdue, the slow answers have had their time. */
  remove(call: Call): boolean {
    const { latency } = call;
    const isLike = (it: Call): boolean => it === call || (it.latency === latency && it.isTimed);
    const oldest = latency.isSettled ? call : this.find(isLike);
    if (call.isLinked && call.isWaiting) this.waiting--;
    call.unlink();
    return oldest !== call && !oldest?.isOverdue;
  }

  /** The dependency has said something. */
  heard(now: number): void {
    this.answeredAt = Math.floor(now);
    this.#isSilent = false;
  }

  hasCompany({ phase }: Call): boolean {
    return !!this.find((it) => it.phase === phase && it.isWaiting && !it.isOverdue, 'previous');
  }

  /** Counts the calls that have passed a fixed `slowCallDuration`, and notes those that are overdue. */
  look(now: number): void {
    if (now < this.#lookAt) return;
    const due: Call[] = [];
    let next = now + LONGEST_WATCH;
    for (const call of [...this]) {
      const at = call.dueAt(now, this.#isSilent);
      if (at > now) next = Math.min(next, at);
      else if (call.isWatched) due.push(call);
      else this.remove(call);
    }
    // A look visits every call, so with many the looks are spaced out.
    this.#lookAt = Math.floor(Math.max(next, now + this.waiting / 100));
    this.#overdue = due.length > 0 ? due.filter((it) => it.rules.seesHangs).reverse() : undefined;
    for (const call of due) if (!call.rules.seesHangs) call.foundSlow('end', now);
  }

  /**
   * An arrival counts one overdue call, so that the successes between arrivals have their say. But if
   * nothing has been answered since an overdue call left, it counts all that wait.
   */
  arrived(now: number, isOnlyAsked: boolean): void {
    const [overdue, isCounted] = [this.#overdue, this.#isAsked];
    this.#isAsked = isOnlyAsked;
    if (!overdue) return;
    const newest = overdue.find(isStillOverdue);
    let taken: Call[] = [];
    if (newest && newest.sentAt >= this.answeredAt) {
      taken = [...this].filter((call) => isMissed(call, now - call.sentAt, now - newest.sentAt));
      this.#isSilent = true;
      overdue.length = 0;
    }
    for (let call; !isCounted && !taken.at(-1)?.isCurrent && (call = overdue.pop());) {
      if (isStillOverdue(call)) taken.push(call);
    }
    if (overdue.length === 0) this.#overdue = undefined;
    for (const call of taken) if (!call.isWaiting) call.unlink();
    for (const call of taken) call.foundSlow('overdue', now);
  }
}

/** A call that has been answered, or has gone out again, since the look is not. */
function isStillOverdue(call: Call): boolean {
  return call.isLinked && call.isWatched && call.noticedAt !== undefined;
}

/** Whether a call is late, and it or the silence has outlasted its patience. */
function isMissed({ isWatched, rules, latency }: Call, waited: number, silence: number): boolean {
  const isLate = !latency.isPrompt(waited) && latency.patience <= Math.max(silence, waited);
  return isLate && isWatched && rules.seesHangs;
}
