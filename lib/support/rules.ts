import { CircuitOptionsError } from '../errors/circuit-options-error';
import { field, isObject, type ErrorLike } from './values';

/** A test of a value, the words for what passes it and, for an object or a list, the rules of its parts. */
export type Rule = readonly [accepts: Test, allowed: string, partsOf?: (value: ErrorLike) => Parts];
type Test = (value: unknown) => boolean;

/** The rule for each part that is to be checked, in order. */
type Parts = Readonly<Record<string, Rule>> | readonly Rule[];

/** The rule for each key that an object may have. */
export type Rules = Readonly<Partial<Record<string, Rule>>>;

/** The longest duration: one day. */
export const MAX_DURATION = 86_400_000;
/** The longest name of a circuit. */
export const MAX_NAME = 1024;

export function numberFrom(min: number, max: number, words?: string): Rule {
  const accepts: Test = (value) => typeof value === 'number' && value >= min && value <= max;
  return [accepts, words ?? `a number from ${min} to ${max}`];
}

export function wholeNumber(min: number, max = Infinity): Rule {
  const [inRange] = numberFrom(min, max);
  const range = max === Infinity ? `of at least ${min}` : `from ${min} to ${max}`;
  return [(value) => Number.isInteger(value) && inRange(value), `an integer ${range}`];
}

/** A string of at most `max` characters, that matches a pattern. */
export function stringOf(pattern: RegExp, max: number, words: string): Rule {
  return [(it) => typeof it === 'string' && it.length <= max && pattern.test(it), words];
}

export function oneOf(...values: unknown[]): Rule {
  return [(value) => values.includes(value), values.map(show).join(' or ')];
}

export function either(...rules: Rule[]): Rule {
  const words = rules.map(([, allowed]) => allowed).join(' or ');
  return [(value) => rules.some(([accepts]) => accepts(value)), words];
}

export function optional([accepts, allowed, partsOf]: Rule): Rule {
  return [(value) => value === undefined || accepts(value), `${allowed} or undefined`, partsOf];
}

export function listOf([accepts, allowed]: Rule): Rule {
  return [(value) => Array.isArray(value) && value.every(accepts), `an array, each ${allowed}`];
}

/** A list whose items' problems are named one by one. */
export function eachOf(rule: Rule): Rule {
  return [Array.isArray, 'an array', (list) => Array.from(list as never, () => rule)];
}

/** An object with these fields. It may have others, so that a later release can add some. */
export function shape(fields: Parts | ((value: ErrorLike) => Parts)): Rule {
  return [OBJECT[0], OBJECT[1], typeof fields === 'function' ? fields : () => fields];
}

/** Objects are known by a method, not by class: they may come from the other build. */
export function having(method: string, allowed: string): Rule {
  return [(value) => typeof field(value, method) === 'function', allowed];
}

/** The same rule for each of some keys. */
export function alike(rule: Rule, ...keys: string[]): Record<string, Rule> {
  return Object.fromEntries(keys.map((key) => [key, rule]));
}

/** For options that exist, but not in this place. */
export function leftOut(keys: string[], where: string): Rules {
  return alike([() => false, `left out ${where}`], ...keys);
}

export const ANYTHING: Rule = [() => true, ''];
export const BOOLEAN = oneOf(true, false);
export const COUNT = wholeNumber(0, Number.MAX_SAFE_INTEGER);
export const FUNCTION: Rule = [(value) => typeof value === 'function', 'a function'];
export const NAME = stringOf(/[^]/, Infinity, 'a non-empty string');
const SHORT = `of at most ${MAX_NAME} characters`;
export const CIRCUIT_NAME = stringOf(/[^]/, MAX_NAME, `a non-empty string ${SHORT}`);
const UP_TO_A_DAY = `milliseconds above 0 and at most ${MAX_DURATION} (a day)`;
export const DURATION = numberFrom(Number.MIN_VALUE, MAX_DURATION, UP_TO_A_DAY);
export const DURATION_OR_ZERO = either(oneOf(0), DURATION);
export const OBJECT: Rule = [(value) => isObject(value) && !Array.isArray(value), 'an object'];

/** Every problem of a value and of its parts, each beginning with its path from `label`. */
export function problemsWith(label: string, value: unknown, rule: Rule): string[] {
  const [accepts, allowed, partsOf] = rule;
  if (!accepts(value)) return [`${label} must be ${allowed}, got ${show(value)}`];
  if (!partsOf || !isObject(value)) return [];
  return Object.entries(partsOf(value)).flatMap(([key, part]) =>
    problemsWith(Array.isArray(value) ? `${label}[${key}]` : `${label}.${key}`, value[key], part),
  );
}

/** Every problem of an options object. A key set to `undefined` counts as not given. */
export function problemsIn(options: unknown, rules: Rules): string[] {
  if (!isObject(options) || Array.isArray(options)) return problemsWith('options', options, OBJECT);
  const isPlain = Object.getPrototypeOf(options) === Object.prototype;
  const problems = isPlain ? [] : inherited(options, rules);
  for (const key of Object.keys(options)) {
    const value = options[key];
    if (value === undefined) continue;
    const rule = Object.hasOwn(rules, key) ? rules[key] : undefined;
    if (!rule) {
      const known = Object.keys(rules).join(', ');
      problems.push(`${show(key)} is not an option, got ${show(value)}; the options are ${known}`);
    } else if (rule[2] || !rule[0](value)) problems.push(...problemsWith(key, value, rule));
  }
  return problems;
}

/** Layers are copied key by key, which would lose a class's getters and methods. */
function inherited(options: ErrorLike, rules: Rules): string[] {
  return Object.keys(rules)
    .filter((key) => !Object.hasOwn(options, key) && options[key] !== undefined)
    .map((key) => `${key} must be an own property, got an inherited one`);
}

/** @throws CircuitOptionsError if there are any. */
export function rejectProblems(problems: string[]): void {
  if (problems.length > 0) throw new CircuitOptionsError(problems);
}

/** @throws CircuitOptionsError with every problem of the value. */
export function check(label: string, value: unknown, rule: Rule): void {
  rejectProblems(problemsWith(label, value, rule));
}

/** @throws CircuitOptionsError with every problem of `options`, after those found elsewhere. */
export function checkOptions(options: unknown, rules: Rules, others: string[] = []): void {
  rejectProblems(others.concat(problemsIn(options, rules)));
}

/** A value for a message. An object's contents may be secret, so only its kind is shown. */
export function show(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.slice(0, 100));
  if (typeof value === 'function') return 'a function';
  if (Array.isArray(value)) return 'an array';
  return isObject(value) ? 'an object' : String(value);
}
