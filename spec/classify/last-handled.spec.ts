import fc from 'fast-check';
import { OriginCircuit, TimeoutError } from 'ofetch-breaker';
import { fail, statusError, succeed } from '../support/circuit-rig';

function described(error: unknown) {
  const circuit = new OriginCircuit({ shouldHandle: () => true });
  circuit.acquire().fail(error);
  return circuit.lastHandled;
}

class PaymentFailure extends Error {}

describe('lastHandled', () => {
  it('is the latest failure, through successes and errors that are none', () => {
    const circuit = new OriginCircuit();
    fail(circuit, 1, new Error('first'));
    fail(circuit, 1, new RangeError('second'));
    succeed(circuit);
    fail(circuit, 1, statusError(404));
    expect(circuit.snapshot().lastHandled).toBe('RangeError');
  });

  it.each([
    ['Error', new Error('secret')],
    ['PaymentFailure', new PaymentFailure('secret')],
    ['TimeoutError', new TimeoutError()],
    ['TypeError ECONNREFUSED', new TypeError('secret', { cause: { code: 'ECONNREFUSED' } })],
    ['QueryFailedError 57P01', { name: 'QueryFailedError', code: '57P01' }],
    ['Error E_DB', Object.assign(new Error('secret'), { code: 'E_DB' })],
    ['Error S3_DOWN', Object.assign(new Error('secret'), { code: 'S3_DOWN' })],
    ['Error 14', Object.assign(new Error('secret'), { code: 14 })],
    ['Error HTTP 503', Object.assign(statusError(503), { code: 503 })],
    [
      'Error ERR_HTTP2_ERROR HTTP 502',
      Object.assign(statusError(502), { code: 'ERR_HTTP2_ERROR' }),
    ],
    ['Object', { token: 'secret' }],
    ['Thrown string', 'secret'],
    ['Thrown number', 1234],
    ['Thrown symbol', Symbol('secret')],
  ])('holds a class, a code and a status: %s', (description, error) => {
    expect(described(error)).toBe(description);
  });

  it.each(['ann@a.test', 'Ann', 'hunter2', 'SUMMER2027', '123456', 4111111111111111, 'A\nError'])(
    'takes %j for neither a name nor a code',
    (typed) => {
      const fields = { name: typed, code: typed, constructor: { name: typed } };
      expect(described(Object.assign(new Error(), fields))).toBe('Error');
    },
  );

  it('is one short line, whatever is thrown', () => {
    const long = fc.stringMatching(/^[A-Z]{1,150}(_[A-Z]{1,150})?(Error)?$/, { size: 'max' });
    const value = fc.oneof(fc.anything(), long);
    fc.assert(
      fc.property(fc.record({ name: value, code: value, status: value, cause: value }), (error) => {
        expect(described(error)).toMatch(/^[\w$ .]{1,200}$/);
      }),
    );
  });

  it('survives an error that cannot be read', () => {
    const { proxy, revoke } = Proxy.revocable({}, {});
    revoke();
    expect(described(proxy)).toBe('An unreadable error');
  });

  it.each([
    [new Response('secret', { status: 503 }), 'HTTP 503'],
    [{ error: new TypeError('secret', { cause: { code: 'EPIPE' } }) }, 'TypeError EPIPE'],
    [{ error: 'secret', status: 503 }, 'Object HTTP 503'],
    [{ token: 'secret' }, 'A result judged a failure'],
  ])('says nothing of what a failed result holds (%#)', async (result, description) => {
    const circuit = new OriginCircuit({ shouldHandle: () => true });
    await circuit.execute(() => result);
    expect(circuit.lastHandled).toBe(description);
  });
});
