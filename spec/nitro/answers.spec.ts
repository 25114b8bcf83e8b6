import { createError, proxyRequest, setResponseHeader } from 'h3';
import { ofetch } from 'ofetch';
import { BrokenCircuitError, defaultRegistry } from 'ofetch-breaker';
import { TestServer } from '../support/test-server';
import { NitroRig, printed, serverFetch } from './support/nitro-rig';

let rig: NitroRig;
let upstream: TestServer;
let url: string;

beforeEach(async () => {
  rig = new NitroRig({ circuit: { threshold: 1, breakDuration: 4200 } });
  upstream = await TestServer.start(500);
  url = `${upstream.url}/stock?key=SECRET`;
  await fetch(url);
  printed.length = 0;
});

/** What Nuxt makes of an error in a page. */
const inPage = (error: Error) => Object.assign(createError(error), { __nuxt_error: true });

const throwing = (wrap: (error: Error) => unknown, call: () => Promise<unknown>) => () =>
  call().catch((error) => Promise.reject(wrap(error)));

describe('an uncaught refusal', () => {
  it.each([
    ['$fetch', () => serverFetch()(url)],
    ['fetch', () => fetch(url)],
    ["h3's proxy, which makes a 502 of it", (event) => proxyRequest(event, url)],
    ['an ofetch that the app imported, which adds the URL', () => ofetch(url)],
    ['such an ofetch in a page', throwing(inPage, () => ofetch(url))],
    [
      'an SDK that adds data',
      throwing(
        (cause) => Object.assign(new Error('No connection', { cause }), { data: url }),
        () => fetch(url),
      ),
    ],
  ])('is a handled 503 with Retry-After and no URL, from %s', async (_way, route) => {
    const response = await rig.answer(route);
    expect([response.status, response.statusText]).toEqual([503, 'Service Unavailable']);
    expect(response.headers.get('retry-after')).toBe('5');
    expect(await response.text()).not.toContain('127.0.0.1');
    expect(rig.errors).toMatchObject([{ message: 'Circuit breaker is open', unhandled: false }]);
    expect(BrokenCircuitError.find(rig.errors[0])?.circuit).toBe(upstream.url);
    expect([printed, upstream.hits]).toEqual([[], 1]);
  });

  it('has no Retry-After when the circuit is isolated', async () => {
    defaultRegistry.circuit(upstream.url).isolate();
    const response = await rig.answer(() => fetch(url));
    expect([response.status, response.headers.get('retry-after')]).toEqual([503, null]);
  });

  it('keeps a Retry-After that the route has set', async () => {
    const response = await rig.answer((event) => {
      setResponseHeader(event, 'retry-after', 60);
      return fetch(url);
    });
    expect([response.status, response.headers.get('retry-after')]).toEqual([503, '60']);
  });

  it('still reaches the error handler once the headers have gone', async () => {
    await rig.answer((event) => {
      Object.assign(event.node.res, { headersSent: true, setHeader: undefined });
      event._handled = true;
      return fetch(url);
    });
    expect(rig.errors).toMatchObject([{ statusCode: 503, unhandled: false }]);
  });
});

describe("the app's own error", () => {
  it.each([
    [404, null],
    [500, null],
    [502, null],
    [503, '5'],
  ])('keeps its status of %i and its message, though a refusal caused it', async (status, wait) => {
    const own = (cause) => createError({ statusCode: status, message: 'No stock today', cause });
    const response = await rig.answer(throwing(own, () => fetch(url)));
    expect([response.status, response.headers.get('retry-after')]).toEqual([status, wait]);
    expect(rig.errors).toMatchObject([{ message: 'No stock today' }]);
  });

  it('stays unhandled when no refusal caused it', async () => {
    const response = await rig.answer(() => Promise.reject(new Error('A bug')));
    expect(response.status).toBe(500);
    expect(rig.errors).toMatchObject([{ message: 'A bug', unhandled: true }]);
  });
});
