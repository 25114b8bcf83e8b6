import { runInNewContext } from 'node:vm';
import {
  FailureClassifier,
  OriginCircuit,
  ResilientFetchClient,
  type CircuitOptions,
  type Outcome,
  type Verdict,
} from 'ofetch-breaker';
import { dueRig, refusal, rig, statusError, throwing } from '../support/circuit-rig';
import { rejection } from '../support/rejection';
import { ORIGIN } from '../support/stub-client';

class InputError extends Error {}
class MissingField extends InputError {}
const bug = new Error('bug');

/** How a circuit counts one call, what its caller got, and what was reported meanwhile. */
async function judged(options: CircuitOptions, fn: () => unknown) {
  const { circuit, registry, errors } = rig(options);
  let verdict: Verdict | undefined;
  registry.on('settled', (event) => (verdict = event.verdict));
  const got = await circuit.execute(fn).catch((error: unknown) => error);
  return { verdict, got, errors };
}

describe('shouldHandle', () => {
  it.each([
    [true, 'failure', 'failure'],
    [false, 'success', 'success'],
    ['ignore', 'ignore', 'ignore'],
    [undefined, 'success', 'failure'],
  ] as const)('answering %p makes a result %s and an error %s', async (answer, result, error) => {
    const options = { shouldHandle: () => answer };
    expect(await judged(options, () => 7)).toEqual({ verdict: result, got: 7, errors: [] });
    expect(await judged(options, throwing(8))).toEqual({ verdict: error, got: 8, errors: [] });
  });

  it('is given the outcome and the context', async () => {
    const shouldHandle = jest.fn();
    await rig({ shouldHandle }).circuit.execute(() => 7, { data: 'query' });
    expect(shouldHandle.mock.calls).toEqual([
      [
        { type: 'result', result: 7 },
        { name: 'db', data: 'query' },
      ],
    ]);
  });

  it('leaves the verdict to the classifier when it throws', async () => {
    const [options, missing] = [{ shouldHandle: throwing(bug) }, statusError(404)];
    expect(await judged(options, throwing(missing))).toEqual({
      verdict: 'success',
      got: missing,
      errors: [bug],
    });
    expect((await judged(options, throwing())).verdict).toBe('failure');
  });
});

describe('ignoreErrors', () => {
  const ignoreErrors = [SyntaxError, InputError];

  it.each([
    [new InputError(), 'ignore'],
    [new MissingField(), 'ignore'],
    [new SyntaxError(), 'ignore'],
    [new Error(), 'failure'],
    ['text', 'failure'],
  ])('counts a thrown %p as %s', async (error, verdict) => {
    expect(await judged({ ignoreErrors }, throwing(error))).toMatchObject({ verdict, got: error });
  });

  it('does not apply to an error that is returned', async () => {
    expect((await judged({ ignoreErrors }, () => new InputError())).verdict).toBe('success');
  });

  it('passes over a class whose instanceof throws, and reports it', async () => {
    const Broken = Object.defineProperty(class {}, Symbol.hasInstance, { value: throwing(bug) });
    expect(await judged({ ignoreErrors: [Broken] }, throwing('down'))).toEqual({
      verdict: 'failure',
      got: 'down',
      errors: [bug],
    });
  });

  function OldError(this: Error) {
    this.message = 'old';
    return Error.call(this);
  }
  OldError.prototype = Object.create(Error.prototype);
  function OldRecord(this: Error) {
    this.message = 'old';
  }
  class Declined {}

  it.each<[string, unknown, unknown]>([
    ['an ES5 error class', OldError, Object.create(OldError.prototype)],
    ['an ES5 class that is no error', OldRecord, Object.create(OldRecord.prototype)],
    ['a class that is no error', Declined, new Declined()],
    ['a bound class', InputError.bind(null), new InputError()],
    ['a bound built-in class', RangeError.bind(null), new RangeError()],
    ["another realm's class", ...runInNewContext('[Error, new Error()]')],
    ['an arrow function', (error) => error === 'no', 'no'],
    ['a function', isDeclined, new Declined()],
    ['a bound function', isDeclined.bind(null), new Declined()],
    ['a bound arrow function', ((error) => isDeclined(error)).bind(null), new Declined()],
  ] as never[])('takes %s, which matches its own errors and no others', async (_, matcher, own) => {
    const options = { ignoreErrors: [matcher] } as CircuitOptions;
    expect(await judged(options, throwing(own))).toMatchObject({ verdict: 'ignore', errors: [] });
    expect(await judged(options, throwing(bug))).toMatchObject({ verdict: 'failure', errors: [] });
  });

  function isDeclined(error: unknown) {
    return error instanceof Declined;
  }

  it.each([
    ['throws', throwing(bug)],
    ['rejects', () => Promise.reject(bug)],
  ])('passes over a predicate that %s, and reports it', async (_, broken) => {
    const options = { ignoreErrors: [broken, InputError] } as CircuitOptions;
    expect(await judged(options, throwing(new InputError()))).toMatchObject({
      verdict: 'ignore',
      errors: [bug],
    });
  });

  it('goes before shouldHandle', async () => {
    const options = { ignoreErrors, shouldHandle: () => true };
    expect((await judged(options, throwing(new InputError()))).verdict).toBe('ignore');
  });
});

describe("a classifier of the user's", () => {
  const answering = (classify: () => unknown) => ({
    classifier: Object.assign(new FailureClassifier(), { classify }),
  });

  it('may decide some outcomes and leave the rest to its parent', async () => {
    class EmptyIsBroken extends FailureClassifier {
      override classify(outcome: Outcome, context: { name: string }) {
        const isEmpty = outcome.type === 'result' && outcome.result === '';
        return isEmpty ? 'failure' : super.classify(outcome, context);
      }
    }
    const options = { classifier: new EmptyIsBroken() };
    expect((await judged(options, () => '')).verdict).toBe('failure');
    expect((await judged(options, () => 'full')).verdict).toBe('success');
  });

  it.each(['success', 'failure', 'ignore'])('is taken at its word: %s', async (verdict) => {
    const options = answering(() => verdict);
    expect(await judged(options, () => 7)).toEqual({ verdict, got: 7, errors: [] });
  });

  it.each([
    ['throws', throwing(bug), bug],
    ['gives no verdict', () => true, new TypeError('classify() must return a verdict, got true')],
  ])('is reported and replaced by the default when it %s', async (_, classify, reported) => {
    const missing = statusError(404);
    expect(await judged(answering(classify), throwing(missing))).toEqual({
      verdict: 'success',
      got: missing,
      errors: [reported],
    });
  });
});

describe('an outcome whose properties cannot be read', () => {
  const unreadable = Object.defineProperty({}, 'status', { get: throwing(bug) });

  it.each([
    ['result', () => unreadable, 'success'],
    ['error', throwing(unreadable), 'failure'],
  ])('reaches its caller, and counts as any other %s', async (_, fn, expected) => {
    const { verdict, got, errors } = await judged({}, fn);
    expect(got).toBe(unreadable);
    expect([verdict, errors]).toEqual([expected, []]);
  });
});

describe("a client's malformed request inside a call", () => {
  it('is ignored by the outer circuit too', async () => {
    const client = new ResilientFetchClient({
      fetch: async (input, init) => new Response(new Request(input, init).body),
    });
    const { verdict, got } = await judged({}, () => client.fetch(ORIGIN, { method: 'TRACE' }));
    expect([verdict, (got as Error).name]).toEqual(['ignore', 'FetchError']);
  });
});

describe('a refusal inside a call', () => {
  it("is a success when it is the circuit's own, so a recursive probe closes it", async () => {
    const { circuit } = dueRig();
    await rejection(circuit.execute(() => circuit.execute(() => 7)));
    expect(circuit.state).toBe('closed');
  });

  it("is ignored when it is another circuit's, even one of the same name", async () => {
    for (const name of ['other', 'db']) {
      const other = new OriginCircuit({ name });
      other.open();
      expect((await judged({}, throwing(refusal(other)))).verdict).toBe('ignore');
    }
  });

  it("is left to the user's classifier when it is another circuit's", async () => {
    const other = new OriginCircuit();
    other.open();
    const classifier = Object.assign(new FailureClassifier(), { classify: () => 'failure' });
    expect((await judged({ classifier }, throwing(refusal(other)))).verdict).toBe('failure');
  });
});
