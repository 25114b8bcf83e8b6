import { OriginCircuit } from 'ofetch-breaker';
import { fail, statusError, succeed } from '../support/circuit-rig';

function described(error: unknown) {
  const circuit = new OriginCircuit();
  circuit.acquire().fail(error);
  return circuit.lastHandled;
}

describe('lastHandled', () => {
  it('is the latest failure, through successes and errors that are none', () => {
    const circuit = new OriginCircuit();
    fail(circuit, 1, new Error('first'));
    fail(circuit, 1, new RangeError('second'));
    succeed(circuit);
    fail(circuit, 1, statusError(404));
    expect(circuit.snapshot().lastHandled).toBe('RangeError: second');
  });

  it.each([
    ['text', 'Thrown: text'],
    [undefined, 'Thrown: undefined'],
    [Symbol('down'), 'Thrown: Symbol(down)'],
    [{ token: 'secret' }, 'Error: '],
    [{ message: 'failed', code: 7, cause: { code: 'ECONNRESET' } }, 'Error: failed (ECONNRESET)'],
    [{ message: Object.create(null) }, 'An unreadable error'],
    [new Error('one\r\ntwo\u2028three\u001bfour'), 'Error: one two three four'],
  ])('describes a thrown %p as %j', (error, description) => {
    expect(described(error)).toBe(description);
  });

  it.each([
    [new Response('secret', { status: 503 }), 'HTTP 503'],
    [{ token: 'secret' }, 'A result judged a failure'],
  ])('says nothing of what a failed result holds (%#)', async (result, description) => {
    const circuit = new OriginCircuit({ shouldHandle: () => true });
    await circuit.execute(() => result);
    expect(circuit.lastHandled).toBe(description);
  });

  it.each([
    ['at https://ann:secret@a.test:8443/secret?k=secret#secret now', 'at https://a.test:8443 now'],
    ['[GET] "https://a.test/my secret?k=secret": 503', '[GET] "https://a.test": 503'],
    ['[GET] "https://a.test/a\\"b secret": 503', '[GET] "https://a.test": 503'],
    ['[GET] "/hooks/my secret": 503', '[GET] "<url>": 503'],
    ['HTTP://A.TEST/secret or http://b.test/secret', 'http://a.test or http://b.test'],
    ['mongodb+srv://ann:secret@db.test/secret is down', 'mongodb+srv://db.test is down'],
    ['http://ann:secret@a.test:99999/ is bad', '<url> is bad'],
    ["at 'https://a.test/my secret' now", "at 'https://a.test' now"],
    ['GET //ann:secret@a.test/secret failed', 'GET <url> failed'],
    ['GET /users/secret?secret failed', 'GET <url> failed'],
    ['a.test/users?token=secret failed', 'a.test/users<url> failed'],
    ['and/or 1/2 of /tmp: why? a=b', 'and/or 1/2 of /tmp: why? a=b'],
  ])('cuts the URLs of %j down to their origin', (message, description) => {
    expect(described(new Error(message))).toBe(`Error: ${description}`);
  });

  it('is at most 200 characters', () => {
    expect(described(new Error('x'.repeat(5000)))).toBe(`Error: ${'x'.repeat(193)}`);
  });

  it('reads only the start of a huge message, and drops a URL that runs past it', () => {
    expect(described(new Error(`at https://a.test/${'x'.repeat(5000)} now`))).toBe(
      'Error: at <url>',
    );
  });

  it('does not take a user and password for the host of a URL too long to read whole', () => {
    const message = `https://a.test/${'x'.repeat(1960)} https://ann:12345678@b.test`;
    for (let extra = 0; extra < 16; extra++) {
      expect(described(new Error(' '.repeat(extra) + message))).not.toContain('ann');
    }
  });
});
