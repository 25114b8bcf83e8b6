import { BOOLEAN, check, CIRCUIT_NAME, DURATION, DURATION_OR_ZERO, either } from '../support/rules';
import { FUNCTION, having, leftOut, listOf, numberFrom, oneOf, problemsIn } from '../support/rules';
import { wholeNumber, type Rule } from '../support/rules';
import type { CircuitOptions } from './circuit-options';

/** The most calls that a window can hold one by one. */
const MAX_SAMPLING_SIZE = 100_000;

export const CLOCK = having('now', 'an object with a now() method');

/** What any layer may hold. Each place that takes options narrows or extends these. */
export const CIRCUIT_RULES: Record<keyof CircuitOptions, Rule> = {
  name: either(CIRCUIT_NAME, FUNCTION),
  threshold: either(wholeNumber(1), oneOf('auto', false)),
  failureRatio: numberFrom(0, 1),
  minimumThroughput: wholeNumber(2),
  samplingDuration: DURATION,
  samplingSize: wholeNumber(2, MAX_SAMPLING_SIZE),
  breakDuration: either(DURATION, oneOf('auto')),
  breakDurationGenerator: FUNCTION,
  successThreshold: wholeNumber(1),
  probeTimeout: DURATION,
  slowCallDuration: either(DURATION, oneOf('auto', false)),
  maxRetryAfter: DURATION_OR_ZERO,
  observeOnly: BOOLEAN,
  shouldHandle: FUNCTION,
  ignoreErrors: listOf([FUNCTION[0], 'a class or a predicate']),
  describeFailure: FUNCTION,
  classifier: having('judge', 'a FailureClassifier'),
  manualControl: having('attach', 'a ManualControl'),
  stateProvider: having('canServe', 'a CircuitStateProvider'),
  onOpened: FUNCTION,
  onClosed: FUNCTION,
  onHalfOpened: FUNCTION,
  clock: CLOCK,
};

export const OF_ONE_CIRCUIT = ['name', 'stateProvider'];
const NOT_SHARED = leftOut(OF_ONE_CIRCUIT, 'of a registry, which has many circuits');
export const SHARED_RULES = { ...CIRCUIT_RULES, ...NOT_SHARED };

/** Every problem of one layer of options, each naming the option, the value and what is allowed. */
export function validate(options: unknown): string[] {
  return problemsIn(options, CIRCUIT_RULES).concat(providerProblems(options));
}

/** What stops the `stateProvider` of `options` from serving the circuit that they name in `host`. */
export function providerProblems(options: unknown, host?: object): string[] {
  const { stateProvider: provider, name } = Object(options) as CircuitOptions;
  if (!provider || !CIRCUIT_RULES.stateProvider[0](provider)) return [];
  if (host && typeof name !== 'string') {
    return ['stateProvider serves one circuit, so it must come with a string name'];
  }
  if (provider.canServe(host, name)) return [];
  return ['stateProvider must serve one circuit, got one that already serves another'];
}

/** By default what a `name` function returned: a missing tenant must not become one circuit for all such calls. */
export function checkedName(name: unknown, label = 'the result of name()'): string {
  if (!CIRCUIT_NAME[0](name)) check(label, name, CIRCUIT_NAME);
  return name as string;
}
