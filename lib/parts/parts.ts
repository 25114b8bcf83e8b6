import { MAX_FIRST_BREAK, MAX_PARTS, PART_LIFE } from '../policy/tuning';
import { Suspects, type Suspect } from './suspects';
import type { Pattern, Traits } from './traits';

/** What has been made of a suspect. */
export interface Part {
  /** Whether its trouble is over. */
  readonly isOver: boolean;
  /** It is being forgotten, by hand or not. */
  end(manual: boolean): void;
}

/** A call. Its traits are read only if they are asked for. */
type HasTraits = { readonly traits: Traits };

interface Entry<P> {
  readonly part: P;
  pattern: Pattern;
  calledAt: number;
}

/** A circuit's suspects and the parts that have been singled out, and which of them a call belongs to. */
export class Parts<P extends Part> {
  readonly suspects = new Suspects();
  #entries: Entry<P>[] = [];
  /** When a call last came that belongs to no part. */
  #otherCallAt = -Infinity;

  /** Whether there is nothing left to compare a call with. */
  get isEmpty(): boolean {
    return this.#entries.length === 0 && this.suspects.isEmpty;
  }

  list(now: number): P[] {
    return this.#entries.filter((it) => isAlive(it, now)).map(({ part }) => part);
  }

  find(call: HasTraits): P | undefined {
    return this.#entryOf(call)?.part;
  }

  expire(now: number): void {
    this.suspects.expire(now);
    for (const entry of this.#entries) if (!isAlive(entry, now)) this.#remove(entry);
  }

  /** `find`, for a call that has just come. */
  route(call: HasTraits, now: number): P | undefined {
    let entry = this.#entryOf(call);
    for (; entry?.part.isOver; entry = this.#entryOf(call)) this.#remove(entry);
    if (entry) entry.calledAt = now;
    else this.#otherCallAt = now;
    return entry?.part;
  }

  /** For how much longer the parts' calls, which would fail, leave the probe of the whole to the others. */
  yieldFor(now: number): number {
    return Math.max(0, Math.ceil(this.#otherCallAt + MAX_FIRST_BREAK - now));
  }

  /** Makes a part of one of some suspects, unless a part can take it in. */
  singleOut(suspect: Suspect, suspects: Suspects, now: number, make: () => P): P | undefined {
    // The rare traits go first, so that most calls are told apart at once.
    const pattern = [...new Set([...suspects.distinction(suspect), ...suspect.pattern])];
    suspects.remove(suspect);
    if (this.#widenNearCopy(suspect, now)) return undefined;
    if (this.#entries.length === MAX_PARTS) {
      this.#remove(this.#entries.reduce((a, b) => (b.calledAt < a.calledAt ? b : a)));
    }
    const part = make();
    this.#entries.push({ part, pattern, calledAt: now });
    // A call belongs to the narrowest part that it matches.
    this.#entries.sort((a, b) => b.pattern.length - a.pattern.length);
    return part;
  }

  clear(): void {
    for (const entry of this.#entries) this.#remove(entry, true);
  }

  /**
   * A trait such as a date is the same for a while, and so gets into a pattern. The part then loses its
   * calls just as a copy with one other trait begins to fail, and is widened to what the two share.
   */
  #widenNearCopy({ pattern, since }: Suspect, now: number): boolean {
    return this.#entries.some((entry) => {
      const shared = entry.pattern.filter((hash) => pattern.includes(hash));
      const isCopy = entry.calledAt <= since && shared.length === entry.pattern.length - 1;
      if (!isCopy || shared.length < 2 || this.suspects.isRefuted(shared, 0)) return false;
      [entry.pattern, entry.calledAt] = [shared, now];
      return true;
    });
  }

  #entryOf(call: HasTraits): Entry<P> | undefined {
    return this.#entries.find(({ pattern }) => call.traits.matches(pattern));
  }

  #remove(entry: Entry<P>, manual = false): void {
    this.#entries = this.#entries.filter((it) => it !== entry);
    entry.part.end(manual);
  }
}

function isAlive({ calledAt }: Entry<Part>, now: number): boolean {
  return now - calledAt < PART_LIFE;
}
