import * as thisCopy from 'ofetch-breaker';
import {
  BrokenCircuitError,
  CircuitOptionsError,
  IsolatedCircuitError,
  TimeoutError,
} from 'ofetch-breaker';
import { inspect } from 'node:util';
import { fail, openRig, refusal, rig, throwing } from '../support/circuit-rig';
import { secondCopy } from '../support/second-copy';

describe('a refusal', () => {
  it('by an open circuit is a BrokenCircuitError that frameworks answer with 503', () => {
    const error = refusal(openRig().circuit);
    expect(error).toBeInstanceOf(Error);
    expect(error).not.toBeInstanceOf(IsolatedCircuitError);
    expect(String(error)).toBe('BrokenCircuitError: Circuit breaker is open');
    expect({ ...error }).toStrictEqual({
      code: 'ERR_CIRCUIT_OPEN',
      circuit: 'db',
      retryAfter: 5000,
      status: 503,
      statusCode: 503,
    });
  });

  it('by an isolated circuit is its subclass, with no retryAfter', () => {
    const { circuit } = rig();
    circuit.isolate();
    const error = refusal(circuit);
    expect(error).toBeInstanceOf(IsolatedCircuitError);
    expect(String(error)).toBe('IsolatedCircuitError: Circuit breaker is isolated');
    expect({ ...error }).toStrictEqual({
      code: 'ERR_CIRCUIT_ISOLATED',
      circuit: 'db',
      status: 503,
      statusCode: 503,
    });
  });

  it('has headers that middleware may add to, and a response that names no circuit', async () => {
    const error = refusal(openRig().circuit);
    error.headers = { ...error.headers, vary: 'origin' };
    const response = error.getResponse();
    expect([response.status, Object.fromEntries(response.headers), await response.json()]).toEqual([
      503,
      { 'retry-after': '5', vary: 'origin', 'content-type': 'application/json' },
      { error: { code: 'ERR_CIRCUIT_OPEN', message: 'Circuit breaker is open' } },
    ]);
  });

  it('names the circuit in its stack, captures no frames, and leaves other errors theirs', () => {
    expect(refusal(openRig().circuit).stack).toBe(
      'BrokenCircuitError: Circuit breaker is open\n    in circuit "db"',
    );
    expect(new Error().stack).toContain('errors.spec.ts');
  });

  it("carries nothing of another caller's error, and is each caller's own", () => {
    const { circuit } = rig({ threshold: 1 });
    fail(circuit, 1, new Error('secret'));
    expect(inspect(refusal(circuit), { showHidden: true, depth: 9 })).not.toContain('secret');
    expect(refusal(circuit)).not.toBe(refusal(circuit));
  });
});

describe('BrokenCircuitError.find', () => {
  const { find } = BrokenCircuitError;
  const looping = new Error('loop');
  looping.cause = looping;

  it('returns the refusal that an error is, or has in its cause chain', () => {
    const error = new IsolatedCircuitError('db');
    expect(find(error)).toBe(error);
    expect(find(new Error('SDK', { cause: { cause: error } }))).toBe(error);
  });

  it('looks into each error of an AggregateError, also one that lists itself', () => {
    const error = new BrokenCircuitError('db', 1);
    const all = new AggregateError([new Error('other'), new Error('SDK', { cause: error })]);
    all.errors.unshift(all);
    expect(find(new Error('outer', { cause: all }))).toBe(error);
    all.errors.pop();
    expect(find(all)).toBeUndefined();
  });

  it.each([
    ['nothing', undefined],
    ['null', null],
    ['a string', 'ERR_CIRCUIT_OPEN'],
    ["an upstream's JSON", JSON.parse(JSON.stringify(new BrokenCircuitError('db', 1)))],
    ['a chain that loops', looping],
    ['a cause that throws', Object.defineProperty({}, 'cause', { get: throwing() })],
  ])('finds none in %s', (_, error) => {
    expect(find(error)).toBeUndefined();
  });
});

describe('the other errors', () => {
  it('CircuitOptionsError is a RangeError that lists its problems', () => {
    const error = new CircuitOptionsError(['one', 'two']);
    expect(error).toBeInstanceOf(RangeError);
    expect(error.problems).toEqual(['one', 'two']);
    expect(String(error)).toBe('CircuitOptionsError: Invalid circuit options:\n- one\n- two');
  });

  it("TimeoutError has the name and code of the platform's", () => {
    const { name, code } = new DOMException('', 'TimeoutError');
    expect(new TimeoutError()).toMatchObject({ name, code });
  });
});

describe('instanceof', () => {
  it('holds class by class between two loaded copies of the library', () => {
    const otherCopy = secondCopy();
    const errors = [
      new otherCopy.BrokenCircuitError('db'),
      new otherCopy.IsolatedCircuitError('db'),
      new otherCopy.TimeoutError(),
      new otherCopy.CircuitOptionsError([]),
    ];
    const classesOf = (error: Error) =>
      errors.map(({ name }) => name).filter((name) => error instanceof thisCopy[name]);
    expect(otherCopy.TimeoutError).not.toBe(TimeoutError);
    expect(errors.map(classesOf)).toEqual([
      ['BrokenCircuitError'],
      ['BrokenCircuitError', 'IsolatedCircuitError'],
      ['TimeoutError'],
      ['CircuitOptionsError'],
    ]);
  });

  it("is the ordinary check for a user's subclass", () => {
    class Maintenance extends BrokenCircuitError {}
    expect(new Maintenance('db')).toBeInstanceOf(Maintenance);
    expect(new Maintenance('db')).toBeInstanceOf(BrokenCircuitError);
    expect(new BrokenCircuitError('db')).not.toBeInstanceOf(Maintenance);
  });

  it.each([null, undefined, 'text', 7])('is false of %p', (value: unknown) => {
    expect(value instanceof BrokenCircuitError).toBe(false);
  });
});
