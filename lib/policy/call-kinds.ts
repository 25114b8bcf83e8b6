// A call's kind is one number: a hash of its route in the low bits, and of its credentials above them.
import { KindTable } from './kind-table';
import type { Latency } from './latency';

const BITS = 15;
const MASK = 2 ** BITS - 1;

export const routeOf = (kind: number): number => kind & MASK;
const keyOf = (kind: number): number => kind >> BITS;

/** The kind of a call. Callers of one route whose timeouts are far apart fare differently. */
export function kindFrom(routeHash: number, keyHash: number, timeout = 0): number {
  const fold = (hash: number): number => (hash ^ (hash >>> BITS) ^ (hash >>> (2 * BITS))) & MASK;
  return (fold(keyHash) << BITS) | (fold(routeHash + (Math.clz32(timeout) >> 1)) || 1);
}

/** Tells a dependency that is down from one with a broken route, or a key that is over its quota. */
export class CallKinds {
  readonly #routes = new KindTable();
  /** Made at the first call that has credentials. */
  #keys: KindTable | undefined;
  #lastFailed = 0;

  /** The kind of the latest failure. */
  get lastFailed(): number {
    return this.#lastFailed;
  }

  get hasManyRoutes(): boolean {
    return this.#routes.isFull;
  }

  /** The latency of a route that has succeeded. */
  latencyOf(kind: number): Latency | undefined {
    const route = this.#routes.find(routeOf(kind));
    return route?.sentAt === -Infinity ? undefined : route;
  }

  /** Higher for a call that is more likely to succeed. */
  promise(kind: number): number {
    return this.#routes.promise(routeOf(kind)) + this.#promiseOfKey(keyOf(kind));
  }

  /** Whether a call's credentials are others than those that have been failing. */
  hasOtherKey(kind: number): boolean {
    return kind !== 0 && this.#promiseOfKey(keyOf(kind)) >= 0;
  }

  sent(kind: number, now: number): void {
    this.#routes.find(routeOf(kind))?.sent(now);
  }

  /** Returns the route's latency, for the success to be added to. */
  addSuccess(kind: number, sentAt: number, isWithinTrouble: boolean): Latency {
    this.#keysFor(kind)?.addSuccess(keyOf(kind), sentAt, isWithinTrouble);
    return this.#routes.addSuccess(routeOf(kind), sentAt, isWithinTrouble);
  }

  addFailure(kind: number): void {
    this.#keysFor(kind)?.addFailure(keyOf(kind));
    this.#routes.addFailure(routeOf(kind));
    this.#lastFailed = kind;
  }

  /** Whether the failures since `failingSince` have spared a route or a key: by default, even a stray failure's. */
  haveSparedOne(failingSince: number, now: number, evenTheLast = true): boolean {
    return [this.#routes, this.#keys].some((it) =>
      it?.hasSparedOne(failingSince, now, evenTheLast),
    );
  }

  /** Whether a route goes on being answered while others hang. */
  haveOneAnswering(now: number): boolean {
    return this.#routes.hasOneAnswering(now);
  }

  /** A key that the table lacks has not failed, unless it is the lack of one. */
  #promiseOfKey(key: number): number {
    return this.#keys?.promise(key) ?? (key ? 0 : -1);
  }

  #keysFor(kind: number): KindTable | undefined {
    return keyOf(kind) ? (this.#keys ??= new KindTable()) : this.#keys;
  }
}
