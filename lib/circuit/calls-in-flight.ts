import { LONGEST_WATCH, MIN_PATIENCE, MOMENT } from '../policy/tuning';
import { LinkedList } from '../support/linked-list';
import type { Call } from './call';
import type { FlightStatus } from './circuit-status';

const NEVER = -1e9;

/** The calls that wait for an answer. It finds those that have waited too long, with no timer. */
export class CallsInFlight extends LinkedList<Call> {
  #waiting = 0;
  /** Times are whole, which takes less memory. */
  #answeredAt = NEVER;
  /** No call needs a look before this time. */
  #lookAt = NEVER;
  /** Found overdue and not yet taken, the oldest last. */
  #overdue: Call[] | undefined;
  /** Whether nothing has been answered since an overdue call left. */
  #isSilent = false;
  /** Whether someone has asked for the next arrival, which has so been counted already. */
  #isAsked = false;

  /** When the dependency last answered any call, well or badly. */
  get answeredAt(): number {
    return this.#answeredAt;
  }

  get waiting(): number {
    return this.#waiting;
  }

  add(call: Call): void {
    this.push(call);
    if (call.isWaiting) this.#waiting++;
    const dueAt = call.sentAt + (call.rules.slowAfter ?? MIN_PATIENCE / 2);
    if (dueAt < this.#lookAt) this.#lookAt = Math.floor(dueAt);
  }

  /** Ends a call's wait. With `isHeard` the dependency has said something. */
  answer(call: Call, now: number, isHeard: boolean): void {
    if (isHeard) this.#answeredAt = Math.floor(now);
    if (isHeard) this.#isSilent = false;
    if (!call.isWaiting) return;
    const { latency } = call;
    const oldest = latency.isSettled
      ? call
      : this.find((it) => it === call || (it.latency === latency && it.isTimed));
    this.#remove(call);
    // Once a call is overdue, the slow answers have had their time.
    call.answer(now, oldest !== call && !oldest?.isOverdue);
  }

  /** Whether a call of the same phase as this one may yet succeed. */
  hasCompany({ phase }: Call): boolean {
    return !!this.findLast((it) => it.phase === phase && it.isWaiting && !it.isOverdue);
  }

  /** How long the oldest call has waited. */
  oldestFor(now: number): number {
    return now - (this.first?.sentAt ?? now);
  }

  status(now: number): FlightStatus {
    const sentAt = this.find((it) => it.isWaiting)?.sentAt ?? now;
    const silentFor = now - Math.max(sentAt, this.#answeredAt);
    return { inFlight: this.#waiting, oldestCall: now - sentAt, silentFor };
  }

  /** Returns the calls that have passed a fixed `slowCallDuration`, and notes those that are overdue. */
  look(now: number): Call[] | undefined {
    return now < this.#lookAt ? undefined : this.#visitAll(now);
  }

  #visitAll(now: number): Call[] {
    const due: Call[] = [];
    let next = now + LONGEST_WATCH;
    this.find((call) => {
      const at = dueAt(call, now, this.#isSilent);
      if (at > now) next = Math.min(next, at);
      else if (call.isWatched) due.push(call);
      else this.#remove(call);
      return false;
    });
    // A look visits every call, so with many the looks are spaced out.
    this.#lookAt = Math.floor(Math.max(next, now + this.#waiting / 100));
    const overdue = due.filter((call) => call.rules.seesHangs).reverse();
    this.#overdue = overdue.length > 0 ? overdue : undefined;
    return due.filter((call) => !call.rules.seesHangs);
  }

  /**
   * The overdue calls that an arrival counts. That is one, so that the successes between arrivals have
   * their say. But if nothing has been answered since an overdue call left, it is all that wait.
   */
  takeOverdue(now: number, isOnlyAsked: boolean): Call[] | undefined {
    const isCounted = this.#isAsked;
    this.#isAsked = isOnlyAsked;
    return this.#overdue && this.#take(this.#overdue, isCounted, now);
  }

  #take(overdue: Call[], isCounted: boolean, now: number): Call[] {
    const newest = overdue.find(isStillOverdue);
    const taken: Call[] = [];
    if (newest && newest.sentAt >= this.#answeredAt) {
      const silence = now - Math.max(this.#answeredAt, newest.sentAt);
      this.find((call) => {
        const [waited, { latency }] = [now - call.sentAt, call];
        const isLate = !latency.isPrompt(waited) && latency.patience <= Math.max(silence, waited);
        if (isLate && call.isWatched && call.rules.seesHangs) taken.push(call);
        return false;
      });
      this.#isSilent = true;
      overdue.length = 0;
    }
    for (let call; !isCounted && !taken.at(-1)?.isCurrent && (call = overdue.pop());) {
      if (isStillOverdue(call)) taken.push(call);
    }
    if (overdue.length === 0) this.#overdue = undefined;
    for (const call of taken) if (!call.isWaiting) this.#remove(call);
    return taken;
  }

  #remove(call: Call): void {
    if (call.isLinked && call.isWaiting) this.#waiting--;
    call.unlink();
  }
}

/** A call that has been answered, or has gone out again, since the look is not. */
function isStillOverdue(call: Call): boolean {
  return call.isLinked && call.isWatched && call.noticedAt !== undefined;
}

/** When a call next needs a look: to be noticed, to be found slow, or to be forgotten. */
function dueAt(call: Call, now: number, isSilent: boolean): number {
  const { sentAt, rules, latency } = call;
  if (!call.isWatched) return sentAt + LONGEST_WATCH;
  if (rules.slowAfter !== undefined) return sentAt + rules.slowAfter;
  const { patience } = latency;
  if (now < sentAt + patience / 2) return sentAt + patience / 2;
  // After a stall of this process the answer may be in and not yet read, so one look is not enough.
  return Math.max(sentAt + patience, call.notice(now) + (isSilent ? 0 : MOMENT));
}
