import { isObject } from '../errors/find-cause';
import { isPlainObject, ownValue } from '../support/plain-data';
import { hashOf } from './hash';

/** The fields of an object that are read. */
const MAX_FIELDS = 16;

/** A key can be anyone's data too. It is never shown unless it reads like a programmer's. */
const PLAIN_KEY = /^[A-Za-z_$][\w$.#[\]-]{0,47}$/;

/** The kinds whose keys programmers choose: the `traits` option's, and headers. */
const CHOSEN_KEYS = ['', 'header'];

/** Stands for the set of a call's traits, so that calls which lack one can have that in common. */
const SHAPE = 'shape';

/** The hashes of the traits that some calls share. */
export type Pattern = readonly number[];

/** What sets one call apart from others: a hash of each named value. It keeps no value. */
export class Traits {
  /** For each hash, that of its kind and key alone. */
  readonly #places = new Map<number, number>();
  readonly #names: Map<number, [kind: string, key: string]> | undefined;
  #shape = 0;
  #credentials = 0;

  /** Names take half the time, and only those of a failure are ever shown. */
  constructor(isNamed = false) {
    if (isNamed) this.#names = new Map();
  }

  get isNamed(): boolean {
    return !!this.#names;
  }

  /** The same for calls that are made as one user. */
  get credentials(): number {
    return this.#credentials;
  }

  get pattern(): Pattern {
    return [...this.#places.keys()];
  }

  /** Adds a scalar under a `kind` and a `key`, such as a header's name. A number is a place, and is not shown. */
  add(kind: string, key: string | number, value: unknown, limit?: number): number {
    if (!isScalar(value)) return 0;
    const id = hashOf(kind, typeof key === 'number' ? key : hashOf(key, 0));
    const hash = hashOf(String(value), id, limit);
    this.#places.set(hash, id);
    this.#names?.set(hash, [kind, typeof key === 'string' && PLAIN_KEY.test(key) ? key : '']);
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
    if (this.#places.size > 0) this.#places.set(this.#shape, 0);
    return this;
  }

  has(hash: number): boolean {
    return this.#places.has(hash);
  }

  matches(pattern: Pattern): boolean {
    return pattern.every((hash) => this.#places.has(hash));
  }

  /** The part of the pattern that is of one kind. */
  patternOf(kind: string): Pattern {
    return this.pattern.filter((hash) => this.#names?.get(hash)?.[0] === kind);
  }

  /** The names of some of these traits. The shape goes without saying, unless it is all there is. */
  namesOf(pattern: Pattern, others: Traits[]): string[] {
    const names = new Set(pattern.map((hash) => this.#nameOf(hash, others)));
    if (names.size > 1) names.delete(SHAPE);
    return [...names];
  }

  /** A key is known to be a name, and no data, if one of the `others` has it with another value. */
  #nameOf(hash: number, others: Traits[]): string {
    const [kind, key] = this.#names?.get(hash) ?? [SHAPE, ''];
    const place = this.#places.get(hash);
    const differs = (it: Traits): boolean =>
      !it.has(hash) && [...it.#places.values()].some((other) => other === place);
    const isName = CHOSEN_KEYS.includes(kind) || others.some(differs);
    return `${kind} ${isName ? key : ''}`.trim() || 'trait';
  }
}

function isScalar(value: unknown): value is string | number | boolean | bigint | symbol | null {
  return value !== undefined && typeof value !== 'function' && !isObject(value);
}
