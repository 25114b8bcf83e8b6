import { isObject, isPlainObject, ownValue } from '../support/values';

/** The fields of an object that are read. */
export const MAX_FIELDS = 16;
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
  /** The same for calls that are made as one user. */
  credentials = 0;
  /** For each hash, that of its kind and key alone. */
  readonly #places = new Map<number, number>();
  #shape = 0;

  /** Names take half the time, and only those of a failure are ever shown. */
  constructor(readonly names?: Map<number, [kind: string, key: string]>) {}

  /** Adds a scalar under a `kind` and a `key`, such as a header's name. A number is a place, and is not shown. */
  add(kind: string, key: string | number, value: unknown, limit?: number): number {
    if (!isScalar(value)) return 0;
    const id = hashOf(kind, typeof key === 'number' ? key : hashOf(key, 0));
    const hash = hashOf(String(value), id, limit);
    this.#places.set(hash, id);
    this.names?.set(hash, [kind, typeof key === 'string' && PLAIN_KEY.test(key) ? key : '']);
    this.#shape = (this.#shape + id) | 0;
    return hash;
  }

  /** A token or a cookie can differ from another's anywhere, so as much is read as servers accept. */
  addCredential(kind: string, key: string, value: unknown): void {
    this.credentials ^= this.add(kind, key, value, 8192);
  }

  /** Adds the scalars of a plain object. It runs no getter. */
  addFields(kind: string, object: unknown): void {
    const keys = isPlainObject(object) ? Object.keys(object).slice(0, MAX_FIELDS) : [];
    for (const key of keys) this.add(kind, key, ownValue(object, key));
  }

  /** Ends the reading. */
  seal(): this {
    if (this.#places.size > 0) this.#places.set(this.#shape, 0);
    return this;
  }

  matches(pattern: Pattern): boolean {
    return pattern.every((hash) => this.#places.has(hash));
  }

  /** All its traits, or those of one kind. */
  pattern(kind?: string): Pattern {
    return [...this.#places.keys()].filter((hash) => !kind || this.names?.get(hash)?.[0] === kind);
  }

  /** The names of some of these traits. The shape goes without saying, unless it is all there is. */
  namesOf(pattern: Pattern, others: Traits[]): string[] {
    const names = new Set(pattern.map((hash) => this.#nameOf(hash, others)));
    if (names.size > 1) names.delete(SHAPE);
    return [...names];
  }

  /** A key is known to be a name, and no data, if one of the `others` has it with another value. */
  #nameOf(hash: number, others: Traits[]): string {
    const [kind, key] = this.names?.get(hash) ?? [SHAPE, ''];
    const place = this.#places.get(hash);
    const differs = (it: Traits): boolean =>
      !it.#places.has(hash) && [...it.#places.values()].some((other) => other === place);
    const isName = CHOSEN_KEYS.includes(kind) || others.some(differs);
    return `${kind} ${isName ? key : ''}`.trim() || 'trait';
  }
}

function isScalar(value: unknown): value is string | number | boolean | bigint | symbol | null {
  return value !== undefined && typeof value !== 'function' && !isObject(value);
}

/** Adds one number to a hash, as FNV-1a does. */
export function mix(hash: number, value: number): number {
  return Math.imul(hash ^ value, 0x01000193);
}

/** Hashes text onto `seed`. Of text that is longer than `limit`, it takes the length and the two ends. */
function hashOf(text: string, seed: number, limit = 256): number {
  const read = text.length > limit ? text.slice(0, limit / 2) + text.slice(-limit / 2) : text;
  let hash = mix(mix(0x811c9dc5, seed), text.length);
  for (let at = 0; at < read.length; at++) hash = mix(hash, read.charCodeAt(at));
  return hash ^ (hash >>> 15);
}
