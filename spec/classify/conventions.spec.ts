import { FailureClassifier } from 'ofetch-breaker';

const verdictOn = (error: unknown, options?: object) =>
  new FailureClassifier(options).classify({ type: 'error', error }, { name: 'api' });
const coded = (code: unknown, more?: object) => Object.assign(new Error('failed'), { code }, more);

describe('a code in words', () => {
  it.each([
    ...['NOT_FOUND', 'NotFound', 'notfound', 'user.not.found', 'ERR_USER_NOT_FOUND', 'NoSuchKey'],
    ...['BAD_USER_INPUT', 'auth/invalid-credential', 'email-already-in-use', 'E_UNAUTHORIZED'],
    ...['database/permission-denied', 'ERR_INVALID_CREDENTIALS', 'card_declined', 'aborted'],
    ...['INVALID_ARGUMENT', 'INVALID_RATE_LIMIT', 'VALIDATION_ERROR', 'Shop:OutOfStock'],
  ])('that says no is a success: %s', (code) => {
    const places = [{ code }, { errorCode: code }, { type: code }, { data: { code } }];
    for (const error of [...places, { errors: [{ extensions: { code } }] }]) {
      expect(verdictOn(error)).toBe('success');
    }
  });

  it.each([
    ...['ENOTFOUND', 'ERR_HTTP2_INVALID_SESSION', 'ERR_INVALID_ARG_TYPE', 'MODULE_NOT_FOUND'],
    ...['HPE_INVALID_CONSTANT', 'UND_ERR_RES_CONTENT_LENGTH_MISMATCH', 'ERR_BAD_RESPONSE'],
    ...['CERT_HAS_EXPIRED', 'ERR_TLS_CERT_ALTNAME_INVALID', 'ERR_SSL_WRONG_VERSION_NUMBER'],
    ...['BAD_GATEWAY', 'HOST_NOT_FOUND', 'invalid-json', 'INSUFFICIENT_STORAGE', 'E_DB', 'BADGE'],
    'the user was not found',
  ])('that is about anything but the request is a failure: %s', (code) => {
    expect(verdictOn(coded(code))).toBe('failure');
  });

  it("is a failure if it is Node's own, whatever it says", () => {
    let error: unknown;
    try {
      new TextDecoder('none').decode();
    } catch (thrown) {
      error = thrown;
    }
    expect(error).toMatchObject({ code: 'ERR_ENCODING_NOT_SUPPORTED' });
    expect(verdictOn(error)).toBe('failure');
  });

  it('yields to a status, unless that is a 2xx', () => {
    expect(verdictOn(coded('NOT_FOUND', { status: 503 }))).toBe('failure');
    expect(verdictOn(coded('INTERNAL', { status: 404 }))).toBe('success');
    expect(verdictOn(coded('NOT_FOUND', { status: 200 }))).toBe('success');
  });

  it("that only wraps leaves the verdict to the error's cause", () => {
    const cause = { severity: 'ERROR', code: '23505' };
    expect(verdictOn(coded('DATABASE_ERROR', { cause }))).toBe('success');
  });

  it('that names a rate limit counts as 429, under a 4xx or with no status', () => {
    for (const error of [coded('rateLimitExceeded', { status: 403 }), coded('THROTTLED')]) {
      expect(verdictOn(error, { statusCodes: [429] })).toBe('failure');
      expect(verdictOn(error, { statusCodes: [503] })).toBe('success');
    }
  });

  it('is not read from a message, which may hold what a user typed', () => {
    expect(verdictOn(new Error('not found'))).toBe('failure');
    expect(verdictOn({ status: 400, data: { error: 'no tag rate limit' } })).toBe('success');
  });
});

describe("an error's class", () => {
  class UserNotFoundError extends Error {}

  it('that says no is a success, unless its cause is trouble', () => {
    expect(verdictOn(new UserNotFoundError())).toBe('success');
    for (const cause of [coded('ECONNREFUSED'), { status: 503 }]) {
      expect(verdictOn(new UserNotFoundError('', { cause }))).toBe('failure');
    }
  });

  it.each(['SyntaxError', 'InvalidResponseError', 'HostNotFoundError', 'TypeValidationError'])(
    'that may be about the answer or the way to it is a failure: %s',
    (name) => {
      expect(verdictOn({ name })).toBe('failure');
    },
  );
});

describe('a status or a SQLSTATE in a place of its own', () => {
  it.each([
    [{ data: { httpStatus: 404 } }, { data: { httpStatus: 503 } }],
    [coded(404), coded(503)],
    [{ sqlstate: '23505' }, { sqlstate: '08006' }],
    [coded('42703', { hint: null }), coded('53300', { hint: null })],
    [coded('23505'), coded('40001')],
  ])('decides (%#)', (answer, trouble) => {
    expect([verdictOn(answer), verdictOn(trouble)]).toEqual(['success', 'failure']);
  });
});
