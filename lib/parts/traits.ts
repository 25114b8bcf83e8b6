import { isObject } from '../errors/find-cause';
import { isPlainObject, ownValue } from '../support/plain-data';
import { hashOf } from './hash';

/** Bounds the time that an object's fields take. */
const MAX_FIELDS = 16;

/** A key can be anyone's data too. It is shown only if it reads like a programmer's. */
const PLAIN_NAME = /^(?:[a-z]+ (?:\d+ )?)?[A-Za-z_$][\w$.#[\]-]{0,47}$/;

/** Stands for the set of a call's traits, so that calls which lack one can have that in common. */
const SHAPE = 'shape';

/** The hashes of the traits that some calls share. */
export type Pattern = readonly number[];

/** What sets one call apart from others: a hash of each named value. It keeps no value. */
export class Traits {
  readonly isNamed: boolean;
  /** The name to show for each hash. */
  readonly #names = new Map<number, string>();
  #shape = 0;
  #credentials = 0;

  /** Names take half the time, and only those of a failure are ever shown. */
  constructor(isNamed = false) {
    this.isNamed = isNamed;
  }

  /** The same for calls that are made as one user. */
  get credentials(): number {
    return this.#credentials;
  }

  get pattern(): Pattern {
    return [...this.#names.keys()];
  }

  /** Adds a scalar under a `kind` and a `key`, such as a header's name. A number is a place, and is not shown. */
  add(kind: string, key: string | number, value: unknown, limit?: number): number {
    if (!isScalar(value)) return 0;
    const id = hashOf(kind, typeof key === 'number' ? key : hashOf(key, 0));
    const hash = hashOf(String(value), id, limit);
    this.#names.set(hash, this.isNamed ? nameOf(kind, key) : '');
    this.#shape = (this.#shape + id) | 0;
    return hash;
  }

  /** A token or a cookie can differ from another's anywhere, so as much is read as servers accept. */
  addCredential(kind: string, key: string, value: unknown): void {
    this.#credentials ^= this.add(kind, key, value, 8192);
  }

  /** Adds the scalars of a plain object. It runs no getter. */
  addFields(kind: string, object: unknown): void {
    if (!isPlainObject(object)) return;
    for (const key of Object.keys(object).slice(0, MAX_FIELDS)) {
      this.add(kind, key, ownValue(object, key));
    }
  }

  /** Ends the reading. */
  seal(): this {
    if (this.#names.size > 0) this.#names.set(this.#shape, SHAPE);
    return this;
  }

  has(hash: number): boolean {
    return this.#names.has(hash);
  }

  matches(pattern: Pattern): boolean {
    return pattern.every((hash) => this.#names.has(hash));
  }

  /** The names of some of these traits. The shape goes without saying, unless it is all there is. */
  namesOf(pattern: Pattern): string[] {
    const names = new Set(pattern.map((hash) => this.#names.get(hash) ?? SHAPE));
    if (names.size > 1) names.delete(SHAPE);
    return [...names];
  }
}

function nameOf(kind: string, key: string | number): string {
  if (typeof key === 'number' || !key) return kind;
  const name = kind ? `${kind} ${key}` : key;
  return PLAIN_NAME.test(name) ? name : kind || 'trait';
}

function isScalar(value: unknown): value is string | number | boolean | bigint | symbol | null {
  return value !== undefined && typeof value !== 'function' && !isObject(value);
}
