import { runInNewContext } from 'node:vm';
import {
  BrokenCircuitError,
  FailureClassifier,
  IsolatedCircuitError,
  TimeoutError,
  type FailureClassifierOptions,
} from 'ofetch-breaker';
import { statusError } from '../support/circuit-rig';
import { rejection } from '../support/rejection';

const ofError = (error: unknown, signal?: AbortSignal, options?: FailureClassifierOptions) =>
  new FailureClassifier(options).classify({ type: 'error', error }, { name: 'db', signal });
const ofResult = (result: unknown, options?: FailureClassifierOptions) =>
  new FailureClassifier(options).classify({ type: 'result', result }, { name: 'db' });
const wrapped = (cause: unknown) => new Error('wrapper', { cause });
const coded = (code: string) => Object.assign(new TypeError('failed'), { code });
const abort = new DOMException('aborted', 'AbortError');
const timeout = new DOMException('timed out', 'TimeoutError');

describe('a refusal', () => {
  it.each([
    ['db', 'success'],
    ['other', 'ignore'],
  ])('by the circuit %s, seen from db, is: %s', (name, verdict) => {
    const refusal = new BrokenCircuitError(name, 100);
    for (const error of [refusal, wrapped(wrapped(refusal)), new IsolatedCircuitError(name)]) {
      expect(ofError(error)).toBe(verdict);
    }
  });

  it('goes before a cancellation and before a status', () => {
    const error = Object.assign(wrapped(new BrokenCircuitError('other')), { status: 500 });
    expect(ofError(error, AbortSignal.abort())).toBe('ignore');
  });
});

describe('a cancellation', () => {
  const cancellations: [string, unknown, AbortSignal | undefined][] = [
    ['an AbortError', abort, undefined],
    ['a wrapped AbortError', wrapped(abort), undefined],
    ['a CanceledError', { name: 'CanceledError' }, undefined],
    ['a reason that is no error', 'left', AbortSignal.abort('left')],
    ['any error once the signal has aborted', statusError(503), AbortSignal.abort()],
    [
      "a caller's fault once the signal has aborted",
      coded('UND_ERR_INVALID_ARG'),
      AbortSignal.abort(),
    ],
  ];

  it.each(cancellations)('is a success, or what is asked for: %s', (_, error, signal) => {
    expect(ofError(error, signal)).toBe('success');
    for (const cancellation of ['success', 'failure', 'ignore'] as const) {
      expect(ofError(error, signal, { cancellation })).toBe(cancellation);
    }
  });

  it('is not assumed of a signal that has not aborted', () => {
    expect(ofError(new Error('down'), new AbortController().signal)).toBe('failure');
  });
});

describe('a timeout', () => {
  it.each<[string, unknown, AbortSignal | undefined]>([
    ['our TimeoutError', new TimeoutError(), undefined],
    ["the platform's TimeoutError", timeout, undefined],
    ['an AbortError that a timeout caused', { name: 'AbortError', cause: timeout }, undefined],
    ['an AbortError under a signal that timed out', abort, AbortSignal.abort(timeout)],
  ])('is a failure: %s', (_, error, signal) => {
    expect(ofError(error, signal)).toBe('failure');
  });
});

describe("the caller's own fault", () => {
  it.each(['UND_ERR_INVALID_ARG', 'UND_ERR_NOT_SUPPORTED', 'UND_ERR_REQ_CONTENT_LENGTH_MISMATCH'])(
    'is ignored: %s',
    (code) => {
      expect([ofError(coded(code)), ofError(wrapped(coded(code)))]).toEqual(['ignore', 'ignore']);
    },
  );

  it("includes a URL that fetch cannot parse, but not a redirect's", async () => {
    expect(ofError(await rejection(fetch('not a URL')))).toBe('ignore');
    expect(ofError(wrapped(coded('ERR_INVALID_URL')))).toBe('failure');
  });
});

describe('a status', () => {
  const response = (status: number) => new Response(null, { status });
  const carriers = (status: number) => [
    statusError(status),
    { statusCode: status },
    { output: { statusCode: status } },
    { $metadata: { httpStatusCode: status } },
    wrapped(statusError(status)),
    { response: { status } },
    { response: { statusCode: status } },
    { status: 'FAILED', statusCode: status },
    { status: 1, response: { status } },
    { status: 600, response: { status } },
  ];
  const verdicts = (status: number, options?: FailureClassifierOptions) =>
    new Set([
      ofResult(response(status), options),
      ofResult({ status, headers: new Headers() }, options),
      ofResult({ status, ok: false }, options),
      ofResult({ statusCode: status, headers: {}, trailers: {} }, options),
      ...carriers(status).map((error) => ofError(error, undefined, options)),
    ]);

  it.each([408, 429, 500, 502, 503, 504, 506, 529, 599])(
    'of %i is a failure, on a response or an error',
    (status) => {
      expect(verdicts(status)).toEqual(new Set(['failure']));
    },
  );

  it.each([302, 304, 400, 401, 404, 407, 409, 425, 428, 430, 499, 501, 505])(
    'of %i is a success',
    (status) => {
      expect(verdicts(status)).toEqual(new Set(['success']));
    },
  );

  it.each([200, 299])('of %i is a success, but does not excuse an error', (status) => {
    expect(ofResult(response(status))).toBe('success');
    expect(ofError(statusError(status))).toBe('failure');
  });

  it('of 0, on an opaque response, is a success', () => {
    expect(ofResult(Response.error())).toBe('success');
  });

  it('is a failure only if statusCodes lists it, when that is given', () => {
    const options = { statusCodes: [404, 503] };
    const seen = [404, 503, 429, 500].flatMap((status) => [...verdicts(status, options)]);
    expect(seen).toEqual(['failure', 'failure', 'success', 'success']);
    expect(ofError(new Error('down'), undefined, options)).toBe('failure');
  });
});

describe('in a chain of causes', () => {
  const answering = (status: number, cause: unknown) => Object.assign(wrapped(cause), { status });
  const duplicate = { severity: 'ERROR', code: '23505' };

  it.each([
    ['a 500 over a 404', answering(500, statusError(404)), 'failure'],
    ['a 404 over a 500', answering(404, statusError(500)), 'success'],
    ["a 502 over a validator's error", answering(502, { issues: [] }), 'failure'],
    ['a 409 over a duplicate key', answering(409, duplicate), 'success'],
  ])('the outermost error that is recognised decides: %s', (_, error, verdict) => {
    expect(ofError(error)).toBe(verdict);
  });

  it.each([
    ['an abort', abort, 'success'],
    ['a malformed request', coded('UND_ERR_INVALID_ARG'), 'ignore'],
    ['a lack of file descriptors', coded('EMFILE'), 'ignore'],
  ])('%s counts even under a 500', (_, cause, verdict) => {
    expect(ofError(answering(500, cause))).toBe(verdict);
  });

  it('no text that speaks of a timeout turns an answer into a failure', () => {
    expect(ofError(new Error('timeout', { cause: duplicate }))).toBe('success');
    expect(ofError({ name: 'SessionTimeoutError', status: 401 })).toBe('success');
  });
});

describe('any other', () => {
  const looping = new Error('loop');
  looping.cause = looping;

  it.each([
    undefined,
    null,
    500,
    new Error('returned'),
    { status: 500 },
    { status: 500, headers: {} },
    { statusCode: 500 },
    { statusCode: 500, headers: {}, body: '' },
    { status: '500', headers: new Headers() },
  ])('result is a success: %p', (result) => {
    expect(ofResult(result)).toBe('success');
  });

  it.each([
    ['undefined', undefined],
    ['null', null],
    ['a number', 404],
    ['a status in a string', { status: '404' }],
    ['a network error', wrapped(coded('ECONNREFUSED'))],
    ['a body cut short', wrapped(coded('UND_ERR_SOCKET'))],
    ['an error of another realm', runInNewContext('new TypeError("fetch failed")')],
    ['an error that is its own cause', looping],
    ["a code like gRPC's", { code: 5 }],
    ["a code like Postgres's", { code: '23505' }],
    ["a code like Prisma's", { code: 'P2002' }],
    ["a code like MongoDB's", { code: 11000 }],
    ["a message like Redis's", new Error('WRONGTYPE')],
    ["a name like a validator's", { name: 'ValidationError' }],
    ["a name like an ORM's", new DOMException('', 'NotFoundError')],
    ['a code of five letters beside a severity', { code: 'EPIPE', severity: 'ERROR' }],
    ["an application's code and severity", { code: 'DB001', severity: 'ERROR' }],
    ["a code like Next's", coded('NEXT_PAGE_FAILED')],
    ['a connection that the system aborted', coded('ECONNABORTED')],
    ['the digest of an ordinary error in Next', { digest: '2954771352' }],
    ['an empty array', []],
    ['an AggregateError', new AggregateError([coded('ECONNREFUSED')])],
  ])('thrown value is a failure: %s', (_, error) => {
    expect(ofError(error)).toBe('failure');
  });
});

describe('new FailureClassifier', () => {
  it.each([
    [{ statusCodes: 503 }, 'statusCodes must be an array'],
    [{ statusCodes: [503, '504'] }, 'statusCodes must be an array, each an integer from 100'],
    [{ cancellation: true }, 'cancellation must be "success" or "failure" or "ignore", got true'],
    [{ statuses: [] }, '"statuses" is not an option'],
  ])('rejects %j', (options, problem) => {
    expect(() => new FailureClassifier(options as never)).toThrow(problem);
  });
});
