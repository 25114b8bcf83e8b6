import { BrokenCircuitError, CircuitOptionsError, type ClientOptions } from 'ofetch-breaker';
import { drain, httpRig, inSequence } from '../support/http-rig';
import { rejection } from '../support/rejection';
import { answer, echo } from '../support/replies';
import { TestServer } from '../support/test-server';

/** A client whose transport answers by itself, for URLs that no server stands behind. */
function offline(options: ClientOptions = {}) {
  return httpRig(200, { fetch: async () => new Response('ok'), ...options });
}

describe("a circuit's name", () => {
  it.each(['fetch', 'raw', 'native'] as const)(
    'is the origin of the string, URL or Request given to %s',
    async (method) => {
      const { client, url, names, counts } = await httpRig();
      for (const target of [`${url}/a?b=1#c`, new URL('/d', url), new Request(`${url}/e`)]) {
        await client[method](target).then(drain);
      }
      expect([names(), counts()]).toEqual([[url], { success: 3 }]);
    },
  );

  it.each([
    ['HTTPS://A.Test:443/x', 'https://a.test'],
    ['http://a.test:80', 'http://a.test'],
    ['https://a.test:8443/', 'https://a.test:8443'],
    ['https://a.test\\@b.test/', 'https://a.test'],
    ['https://a.test@b.test/', 'https://b.test'],
    ['https://a.test.b.test/', 'https://a.test.b.test'],
    ['https://a.test?next=//b.test/', 'https://a.test'],
    ['https://a.test#/x', 'https://a.test'],
    [' https://b.te\tst/', 'https://b.test'],
    ['https:///b.test/', 'https://b.test'],
    ['https://bücher.test/', 'https://xn--bcher-kva.test'],
  ])('for %j is %s, whatever was asked before', async (href, origin) => {
    const { client, registry, names } = await offline();
    await client.fetch('https://a.test/');
    registry.delete('https://a.test');
    await inSequence(2, () => client.fetch(href));
    expect(names()).toEqual([origin]);
  });

  it('is taken after baseURL, which an absolute URL or a URL object overrides', async () => {
    const { client, names } = await offline();
    await client.fetch('/x', { baseURL: 'https://a.test/v1' });
    await client.fetch('https://b.test/x', { baseURL: 'https://z.test' });
    await client.fetch(new URL('https://c.test'), { baseURL: 'https://z.test' });
    expect(names()).toEqual(['https://a.test', 'https://b.test', 'https://c.test']);
  });

  it('is taken after onRequest hooks', async () => {
    const { client, names } = await offline();
    await client.fetch('https://z.test', {
      onRequest: (context) => void (context.request = 'https://a.test'),
    });
    await client.fetch('/x', {
      onRequest: async ({ options }) => void (options.baseURL = 'https://b.test'),
    });
    expect(names()).toEqual(['https://a.test', 'https://b.test']);
  });

  it('is the origin that was asked, when that redirects', async () => {
    const target = await TestServer.start(500);
    const { client, url, names, counts } = await httpRig(answer(302, { location: target.url }));
    expect(await rejection(client.fetch(url))).toMatchObject({ status: 500 });
    expect([names(), counts()]).toEqual([[url], { failure: 1 }]);
  });

  it.each([
    ['no name', undefined],
    ['a string', 'all'],
    ['a function', () => 'all'],
  ])('with %s guards only http and https', async (_, name) => {
    const { client, registry, counts } = await httpRig(200, { circuit: { name } });
    registry.circuit('all').open();
    expect(await client.fetch('data:text/plain,hello')).toBe('hello');
    expect(await (await client.native('data:text/plain,hello')).text()).toBe('hello');
    expect([registry.size, counts('all')]).toEqual([1, {}]);
  });
});

describe('circuit.name as a string', () => {
  it('puts all origins behind one circuit', async () => {
    const { client, url, names } = await httpRig(503, { circuit: { name: 'api', threshold: 1 } });
    const mirror = await TestServer.start();
    await rejection(client.fetch(url));
    expect(await rejection(client.fetch(mirror.url))).toMatchObject({ circuit: 'api' });
    expect(names()).toEqual(['api']);
  });

  it('guards a relative URL that a custom fetch resolves, which is unguarded without it', async () => {
    const { client, url, names, counts } = await httpRig(503);
    const local = client.create({ fetch: (path, init) => fetch(`${url}${path}`, init) });
    await rejection(local.fetch('/a'));
    expect(names()).toEqual([]);
    await rejection(local.fetch('/a', { circuit: { name: 'local' } }));
    expect(counts('local')).toEqual({ failure: 1 });
  });

  it('counts a network error on such a URL as a failure', async () => {
    const { client, url, server, counts } = await httpRig();
    await server.stop();
    const local = client.create({
      circuit: { name: 'local' },
      fetch: (path, init) => fetch(`${url}${path}`, init),
    });
    await rejection(local.fetch('/a'));
    expect(counts('local')).toEqual({ failure: 1 });
  });
});

describe('circuit.name as a function', () => {
  it('gives each tenant a circuit', async () => {
    const { client, url, server } = await httpRig(503, {
      circuit: { threshold: 1, name: (_, { headers }) => `tenant ${headers.get('x-tenant')}` },
    });
    const as = (tenant: string) => client.fetch(url, { headers: { 'x-tenant': tenant } });
    await rejection(as('a'));
    server.reply = 200;
    expect(await rejection(as('a'))).toBeInstanceOf(BrokenCircuitError);
    expect(await as('b')).toEqual({ status: 200 });
  });

  it('is given the URL, method and headers that are really sent', async () => {
    const { client, url, names } = await httpRig(200, {
      circuit: {
        name: ({ pathname, search }, { method, headers }) =>
          `${method} ${pathname}${search} ${headers.get('x-tenant')}`,
      },
    });
    const headers = { 'x-tenant': 'a' };
    await client.fetch('/1', {
      baseURL: url,
      query: { q: 1 },
      onRequest: ({ options }) => options.headers.set('x-tenant', 'hooked'),
    });
    await client.fetch(new Request(`${url}/2`, { method: 'PUT', headers }));
    await client.native(`${url}/3`, { method: 'post', headers: Object.entries(headers) });
    await client.native(new Request(`${url}/4`, { method: 'DELETE', headers }));
    await client.native(`${url}/5`);
    expect(names()).toEqual([
      'GET /1?q=1 hooked',
      'PUT /2 a',
      'POST /3 a',
      'DELETE /4 a',
      'GET /5 null',
    ]);
  });

  describe.each(['fetch', 'native'] as const)('on %s', (method) => {
    it('that throws rejects the call with its error, and nothing is sent', async () => {
      const mine = new Error('no tenant');
      const name = jest.fn(() => {
        throw mine;
      });
      const { client, url, server, names } = await httpRig(200, { circuit: { name } });
      expect(await rejection(client[method](url))).toBe(mine);
      expect([server.hits, names(), name.mock.calls.length]).toEqual([0, [], 1]);
    });

    it.each([null, ''])('that returns %j makes no shared circuit', async (result) => {
      const { client, url, names } = await httpRig(200, {
        circuit: { name: () => result as string },
      });
      expect(await rejection(client[method](url))).toBeInstanceOf(CircuitOptionsError);
      expect(names()).toEqual([]);
    });
  });
});

describe("a name function's body", () => {
  async function naming(reply: Parameters<typeof httpRig>[0] = 200) {
    const bodies: unknown[] = [];
    const rig = await httpRig(reply, {
      circuit: { name: (_, { body }) => (bodies.push(body), 'api') },
    });
    return { ...rig, bodies };
  }

  it('is the object that fetch was given, on a retry too', async () => {
    const { client, url, bodies } = await naming(503);
    const body = { model: 'small' };
    await rejection(client.fetch(url, { method: 'POST', body, retry: 2 }));
    expect(bodies.map((seen) => seen === body)).toEqual([true, true, true]);
  });

  it('is the text that native was given', async () => {
    const { client, url, bodies } = await naming();
    await client.native(url, { method: 'POST', body: '{"model":"small"}' });
    expect(bodies).toEqual(['{"model":"small"}']);
  });

  it("is never read from a stream, a Request's included", async () => {
    const { client, url, bodies } = await naming(echo);
    const body = new Blob(['upload']).stream();
    const sent = [
      await client.fetch(url, { method: 'PUT', body }),
      await client.fetch(new Request(url, { method: 'PUT', body: 'upload' })),
    ];
    expect(sent).toMatchObject([{ body: 'upload' }, { body: 'upload' }]);
    expect(bodies).toEqual([body, undefined]);
  });
});
