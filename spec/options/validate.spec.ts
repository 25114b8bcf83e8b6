import {
  CircuitBreakerRegistry,
  CircuitBroken,
  CircuitOptionsError,
  CircuitStateProvider,
  defaults,
  FailureClassifier,
  ManualClock,
  ManualControl,
  OriginCircuit,
  ResilientFetchClient,
  validate,
  type CircuitOptions,
} from 'ofetch-breaker';
import { failuresToOpen, thrownBy } from '../support/circuit-rig';

const DAY = 86_400_000;
const fn = () => {};
const DURATION = 'milliseconds above 0 and at most 86400000 (a day)';
const duration = { good: [0.5, DAY], bad: [0, -1, DAY + 1, Infinity, NaN, '5'], allowed: DURATION };
const callback = { good: [fn], bad: ['fn', {}], allowed: 'a function' };

const OPTIONS: Record<keyof CircuitOptions, { good: unknown[]; bad: unknown[]; allowed: string }> =
  {
    name: {
      good: ['db', fn],
      bad: ['', 7, 'n'.repeat(1025)],
      allowed: 'a non-empty string of at most 1024 characters or a function',
    },
    threshold: {
      good: [1, 1e6, 'auto', false],
      bad: [0, -1, 2.5, '3', true, Infinity, NaN],
      allowed: 'an integer of at least 1 or "auto" or false',
    },
    failureRatio: { good: [0, 1], bad: [-0.1, 1.1, 50, NaN, '1'], allowed: 'a number from 0 to 1' },
    minimumThroughput: { good: [2], bad: [1, 2.5], allowed: 'an integer of at least 2' },
    samplingSize: {
      good: [2, 100_000],
      bad: [1, 100_001, 2.5],
      allowed: 'an integer from 2 to 100000',
    },
    successThreshold: { good: [1], bad: [0, 1.5], allowed: 'an integer of at least 1' },
    samplingDuration: duration,
    breakDuration: { good: [1, 'auto'], bad: [0, false, '5'], allowed: `${DURATION} or "auto"` },
    probeTimeout: duration,
    slowCallDuration: {
      good: [1, 'auto', false],
      bad: [0, true],
      allowed: `${DURATION} or "auto" or false`,
    },
    describeFailure: callback,
    maxRetryAfter: { good: [0, DAY], bad: [-1, DAY + 1, '0'], allowed: `0 or ${DURATION}` },
    observeOnly: { good: [true, false], bad: ['false', 1], allowed: 'true or false' },
    breakDurationGenerator: callback,
    shouldHandle: callback,
    onOpened: callback,
    onClosed: callback,
    onHalfOpened: callback,
    ignoreErrors: {
      good: [[], [TypeError, class {}, fn]],
      bad: [TypeError, ['TypeError'], [{ prototype: {} }]],
      allowed: 'an array, each a class or a predicate',
    },
    classifier: {
      good: [new FailureClassifier()],
      bad: [FailureClassifier, {}],
      allowed: 'a FailureClassifier',
    },
    manualControl: { good: [new ManualControl()], bad: [{}, true], allowed: 'a ManualControl' },
    stateProvider: {
      good: [new CircuitStateProvider()],
      bad: [{}, new ManualControl()],
      allowed: 'a CircuitStateProvider',
    },
    clock: {
      good: [new ManualClock(), Date, performance],
      bad: [Date.now, { now: 0 }],
      allowed: 'an object with a now() method',
    },
  };

describe('validate', () => {
  it.each(Object.keys(OPTIONS))('says what %s may be, and passes undefined', (key) => {
    const { good, bad, allowed } = OPTIONS[key];
    for (const value of [...good, undefined]) expect(validate({ [key]: value })).toEqual([]);
    for (const value of [...bad, null]) {
      expect(validate({ [key]: value })).toEqual([
        expect.stringContaining(`${key} must be ${allowed}, got `),
      ]);
    }
  });

  it.each([
    [50, '50'],
    ['0.5', '"0.5"'],
    [null, 'null'],
    [Symbol('half'), 'Symbol(half)'],
    [fn, 'a function'],
    [['secret'], 'an array'],
    [{ token: 'secret' }, 'an object'],
    [Object.create(null), 'an object'],
    ['x'.repeat(101), `"${'x'.repeat(100)}"`],
  ])('shows the value %p as %s', (failureRatio, shown) => {
    expect(validate({ failureRatio })).toEqual([
      `failureRatio must be a number from 0 to 1, got ${shown}`,
    ]);
  });

  it.each(['treshold', 'constructor', '__proto__'])('knows no option %s', (key) => {
    const [problem, ...others] = validate({ [key]: 3 });
    expect(problem).toMatch(`"${key}" is not an option, got 3; the options are name, threshold, `);
    expect(others).toEqual([]);
  });

  it.each([null, 3, 'threshold', [], [3], fn])('wants an object, not %p', (options) => {
    expect(validate(options)).toEqual([expect.stringMatching(/^options must be an object, got /)]);
  });
});

describe('whatever takes options', () => {
  const bad = { treshold: 3, failureRatio: 50, breakDuration: '3' } as never;

  it.each<[string, () => unknown]>([
    ['new OriginCircuit', () => new OriginCircuit(bad)],
    ['new CircuitBreakerRegistry', () => new CircuitBreakerRegistry({ circuit: bad })],
    ['registry.circuit', () => new CircuitBreakerRegistry().circuit('db', bad)],
    ['registry.configure', () => new CircuitBreakerRegistry().configure(bad)],
    ['new ResilientFetchClient', () => new ResilientFetchClient({ circuit: bad })],
    ['client.create', () => new ResilientFetchClient().create({ circuit: bad })],
    ['@CircuitBroken', () => CircuitBroken(bad)],
  ])('throws every problem at once: %s', (_, take) => {
    const error = thrownBy(take);
    expect(error).toBeInstanceOf(CircuitOptionsError);
    expect(error.problems).toEqual(
      ['"treshold" is not', 'failureRatio must', 'breakDuration must'].map(expect.stringContaining),
    );
  });

  it('wants a string for the name of a bare circuit', () => {
    expect(() => new OriginCircuit({ name: fn as never })).toThrow(
      'name must be a non-empty string of at most 1024 characters, got a function',
    );
  });
});

describe('defaults', () => {
  it('are the plain values, in a fresh object that no circuit reads', () => {
    defaults().threshold = 1;
    expect(defaults()).toStrictEqual({
      threshold: 'auto',
      samplingDuration: 10_000,
      breakDuration: 'auto',
      slowCallDuration: 'auto',
      successThreshold: 1,
      probeTimeout: 30_000,
      maxRetryAfter: 60_000,
      observeOnly: false,
    });
    expect(failuresToOpen(new OriginCircuit())).toBe(5);
  });
});
