import type { Latency } from '../policy/latency';
import { MAX_SUSPECTS, MAX_WITNESSES, MIN_FAILURES, PART_LIFE } from '../policy/tuning';
import type { Pattern, Traits } from './traits';

/** A call that has ended. Later calls have higher numbers. */
export interface Sample {
  readonly traits: Traits;
  readonly number: number;
  /** That of its route, which it stands for. */
  readonly latency: Latency;
}

/** A call that has failed. */
export interface Failure extends Sample {
  readonly at: number;
  readonly reason: 'failures' | 'hang' | 'overload';
  readonly timedOut: boolean;
  /** Those of its traits that can have had anything to do with it. */
  readonly pattern: Pattern;
}

/** What some recent failures have in common, and no success since. */
export interface Suspect {
  readonly pattern: Pattern;
  readonly failures: number;
  /** When the first of them failed. */
  readonly since: number;
  /** The number of the call from which on all that match have failed. */
  readonly first: number;
  readonly latest: Failure;
}

/**
 * Works out what failing calls have in common. Each failure is a pattern of all its traits, and when there
 * are too many patterns the closest two become what they share. So whatever varies, such as an id, drops out.
 */
export class Suspects {
  #all: Suspect[] = [];
  /** The latest successes. */
  readonly #witnesses: Sample[] = [];
  /** When each route last failed. */
  readonly failedAt = new WeakMap<Latency, number>();

  get isEmpty(): boolean {
    return this.#all.length === 0;
  }

  /** Those that have failed more than once, if they make up enough failures to have opened a circuit. */
  get accused(): Suspect[] {
    const repeated = this.#all.filter(({ failures }) => failures > 1);
    const failures = repeated.reduce((sum, it) => sum + it.failures, 0);
    return failures >= MIN_FAILURES - 1 ? repeated : [];
  }

  /** The suspect of a failure, if other calls have succeeded amid its like. */
  standingOut(pattern: Pattern): Suspect | undefined {
    const it = this.#find(pattern);
    const hasWitness = it && this.#witnesses.some(({ number }) => number > it.first);
    return hasWitness && !this.isRefuted(it.pattern, it.first) ? it : undefined;
  }

  /** The traits of a suspect that no recent success had or, failing that, that some lacked. */
  distinction({ pattern }: Suspect): Pattern {
    const lacking = (hash: number): number =>
      this.#witnesses.filter(({ traits }) => !traits.matches([hash])).length;
    const unseen = pattern.filter((hash) => lacking(hash) === this.#witnesses.length);
    return unseen.length > 0 ? unseen : pattern.filter(lacking);
  }

  namesOf(suspect: Suspect): string[] {
    const others = this.#witnesses.map(({ traits }) => traits);
    return suspect.latest.traits.namesOf(this.distinction(suspect), others);
  }

  /** Whether a call matches none of the suspects, while they explain the failures. */
  areUnlike(call: { readonly traits: Traits }): boolean {
    return this.accused.length > 0 && !this.#all.some((it) => call.traits.matches(it.pattern));
  }

  /** Whether a route has succeeded since it last failed, while the failures can be a part's at all. */
  hasSpared(route: Latency): boolean {
    const isOfAll = this.#all.some(({ pattern }) => pattern.length === 0);
    return !isOfAll && route.answeredAt > (this.failedAt.get(route) ?? -Infinity);
  }

  /** Whether a pattern matches a success from amid the calls since number `first`, or on a spared route. */
  isRefuted(pattern: Pattern, first: number): boolean {
    const isTelling = (it: Sample): boolean => it.number > first || this.hasSpared(it.latency);
    return this.#witnesses.some((it) => isTelling(it) && it.traits.matches(pattern));
  }

  addSuccess(success: Sample): void {
    this.#all = this.#all.filter((it) => !success.traits.matches(it.pattern));
    if (this.#witnesses.push(success) > MAX_WITNESSES) this.#witnesses.shift();
  }

  /** Returns the failure's suspect. */
  addFailure(latest: Failure): Suspect {
    const { pattern } = latest;
    const known = this.#find(pattern);
    const before = known ?? { pattern, failures: 0, since: latest.at, first: latest.number };
    const suspect = { ...before, failures: before.failures + 1, latest };
    this.#all = [...this.#all.filter((it) => it !== known), suspect];
    if (this.#all.length > MAX_SUSPECTS) this.#mergeClosest();
    return suspect;
  }

  remove(suspect: Suspect): void {
    this.#all = this.#all.filter((it) => it !== suspect);
  }

  expire(now: number): void {
    for (const it of this.#all) if (now - it.latest.at > PART_LIFE) this.remove(it);
  }

  #find(pattern: Pattern): Suspect | undefined {
    return this.#all.find((it) => it.pattern.every((hash) => pattern.includes(hash)));
  }

  #mergeClosest(): void {
    const all = this.#all;
    const shared = all.flatMap((a, index) =>
      all.slice(0, index).flatMap((b) => {
        const pattern = a.pattern.filter((hash) => b.pattern.includes(hash));
        return this.isRefuted(pattern, Math.min(a.first, b.first)) ? [] : [pattern];
      }),
    );
    const pattern = shared.sort((a, b) => b.length - a.length).at(0);
    if (!pattern) return this.remove(all.reduce((a, b) => (b.failures < a.failures ? b : a)));
    const merged = all.filter((it) => pattern.every((hash) => it.pattern.includes(hash)));
    const suspect = merged.reduce((a, b) => ({
      pattern,
      failures: a.failures + b.failures,
      since: Math.min(a.since, b.since),
      first: Math.max(a.first, b.first),
      latest: b.latest,
    }));
    this.#all = [...all.filter((it) => !merged.includes(it)), suspect];
  }
}
