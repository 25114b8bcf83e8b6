import * as library from 'ofetch-breaker';
import { BrokenCircuitError, defaultRegistry, ResilientFetchClient } from 'ofetch-breaker';
import { httpRig, nextTurn } from '../support/http-rig';
import { rejection } from '../support/rejection';
import { cutShort, echo } from '../support/replies';
import { secondCopy } from '../support/second-copy';
import { TestServer } from '../support/test-server';

const original = globalThis.fetch;

afterEach(() => {
  globalThis.fetch = original;
  defaultRegistry.reset();
});

type Wrap = (inner: typeof fetch) => typeof fetch;

const WRAPPERS: Record<string, Wrap> = {
  nothing: (inner) => inner,
  'tracing code': (inner) => (input, init) => inner(input, { ...init }),
  'code that awaits first': (inner) => async (input, init) => {
    await nextTurn();
    return inner(input, { ...init });
  },
  'an interceptor that builds its own Request, as msw and nock do':
    (inner) => async (input, init) => {
      const request = new Request(input, init);
      await nextTurn();
      return inner(request);
    },
};

/** Wraps the global `fetch`, and returns a mock that records each request that the wrapper sees. */
function wrapGlobal(wrap: Wrap) {
  return (globalThis.fetch = jest.fn(wrap(globalThis.fetch)));
}

const json = async (url: string) => (await fetch(url)).json();

describe.each(Object.keys(WRAPPERS))("a client's native as the global fetch, under %s,", (name) => {
  async function installed(reply: Parameters<typeof httpRig>[0] = 200) {
    const rig = await httpRig(reply);
    globalThis.fetch = rig.client.native;
    globalThis.fetch = WRAPPERS[name](globalThis.fetch);
    return rig;
  }

  it('sends and counts each request once, also many of the same at a time', async () => {
    const { url, server, counts } = await installed();
    expect(await Promise.all([json(url), json(url), json(url)])).toHaveLength(3);
    expect(await json(url)).toEqual({ status: 200 });
    expect([server.hits, counts()]).toEqual([4, { success: 4 }]);
  });

  it('sends a body whole', async () => {
    const { url } = await installed(echo);
    const response = await fetch(url, { method: 'POST', body: 'payload' });
    expect(await response.json()).toMatchObject({ method: 'POST', body: 'payload' });
  });

  it('refuses while the circuit is open', async () => {
    const { url, server, open, counts } = await installed();
    open();
    expect(await rejection(fetch(url))).toBeInstanceOf(BrokenCircuitError);
    expect([server.hits, counts()]).toEqual([0, { refused: 1 }]);
  });

  it("counts a call of the client's fetch once, retries included", async () => {
    const { client, url, server, counts } = await installed(503);
    await rejection(client.fetch(url));
    expect([server.hits, counts()]).toEqual([2, { failure: 1 }]);
  });

  it('counts a streamed body that breaks once', async () => {
    const { client, url, counts } = await installed(cutShort());
    await rejection(new Response(await client.fetch(url, { responseType: 'stream' })).text());
    expect(counts()).toEqual({ failure: 1 });
  });

  it.each(['fetch', 'native'] as const)(
    'does not refuse the probe of its own %s',
    async (method) => {
      const { client, url, probeDue, state } = await installed();
      probeDue();
      await client[method](url);
      expect(state()).toBe('closed');
    },
  );

  it('lets a call with circuit: false through, and not the next', async () => {
    const { client, url, open, counts } = await installed();
    open();
    expect(await client.fetch(url, { circuit: false })).toEqual({ status: 200 });
    await rejection(fetch(url));
    expect(counts()).toEqual({ refused: 1 });
  });

  it("counts once under a second client's native on the same registry", async () => {
    const { client, url, server, probeDue, counts } = await installed();
    globalThis.fetch = client.create().native;
    probeDue();
    await json(url);
    await client.fetch(url);
    await (await client.native(url)).text();
    expect([server.hits, counts()]).toEqual([3, { success: 3 }]);
  });

  it("counts once in each registry under another registry's native", async () => {
    const other = new ResilientFetchClient();
    const { url, server, counts } = await installed(cutShort());
    globalThis.fetch = other.native;
    await rejection(json(url));
    expect([server.hits, counts()]).toEqual([1, { failure: 1 }]);
    expect(other.registry.get(url)?.snapshot().totals).toMatchObject({ failure: 1, success: 0 });
  });

  it("counts the other build's $fetch once", async () => {
    const { url } = await TestServer.start();
    const other = secondCopy();
    globalThis.fetch = WRAPPERS[name](library.$fetch.native);
    await other.$fetch(url);
    expect(defaultRegistry.get(url)?.snapshot().totals).toMatchObject({ success: 1 });
  });
});

describe('a wrapper around an installed native', () => {
  it('sees each request once', async () => {
    const { client, url } = await httpRig();
    globalThis.fetch = client.native;
    await nextTurn();
    const wrapper = wrapGlobal(WRAPPERS['code that awaits first']);
    await json(url);
    await client.fetch(url);
    expect(wrapper).toHaveBeenCalledTimes(2);
  });

  it('that was put there in the same turn sees only the first request twice', async () => {
    const { client, url } = await httpRig();
    globalThis.fetch = client.native;
    const wrapper = wrapGlobal(WRAPPERS['tracing code']);
    for (let call = 0; call < 3; call++) await json(url);
    expect(wrapper).toHaveBeenCalledTimes(4);
  });

  it("has its own request to another origin guarded by that origin's circuit", async () => {
    const { client, url, counts } = await httpRig();
    const auth = await TestServer.start();
    globalThis.fetch = client.native;
    await nextTurn();
    wrapGlobal((inner) => async (input, init) => {
      await (await inner(auth.url)).text();
      return inner(input, init);
    });
    await client.fetch(url);
    expect([counts(), counts(auth.url)]).toEqual([{ success: 1 }, { success: 1 }]);
  });
});

describe('a native that is not the global fetch', () => {
  const mock: Wrap = () => async () => (await nextTurn(), Response.json('mocked'));

  it('sends every call to a mock that comes later, and counts each', async () => {
    const { client, url, server, counts } = await httpRig();
    const { native } = client;
    wrapGlobal(mock);
    const call = async () => (await native(new Request(url))).json();
    expect(await Promise.all([call(), call()])).toEqual(['mocked', 'mocked']);
    expect([server.hits, counts()]).toEqual([0, { success: 2 }]);
  });

  it('any more does so too', async () => {
    const { client, url } = await httpRig();
    globalThis.fetch = client.native;
    await json(url);
    globalThis.fetch = original;
    wrapGlobal(mock);
    expect(await (await client.native(url)).json()).toBe('mocked');
  });
});

describe('clients of one registry that send through each other', () => {
  it.each([false, true])(
    'count only in the outermost, with an installed native: %s',
    async (isInstalled) => {
      const { client, url, probeDue, open, counts } = await httpRig();
      if (isInstalled) globalThis.fetch = client.native;
      const inner = client.$fetch.create({ fetch: (input, init) => fetch(input, init) });
      const outer = inner.create({}, { fetch: (input, init) => inner.native(input, { ...init }) });
      probeDue();
      await outer(url);
      open();
      await outer(url, { circuit: false });
      expect(counts()).toEqual({ success: 1 });
    },
  );

  it('keep a transport of their own that calls the global fetch, which is they', async () => {
    const transport = jest.fn<Promise<Response>, Parameters<typeof fetch>>((input, init) =>
      fetch(input, init),
    );
    const { client, url, server, counts } = await httpRig(200, { fetch: transport });
    globalThis.fetch = client.native;
    await json(url);
    await json(url);
    expect([transport.mock.calls.length, server.hits, counts()]).toEqual([2, 2, { success: 2 }]);
  });
});

it('the exported fetch can be the global one', async () => {
  const { url } = await TestServer.start();
  globalThis.fetch = library.fetch;
  await json(url);
  await library.$fetch(url);
  expect(defaultRegistry.get(url)?.snapshot().totals).toMatchObject({ success: 2 });
});
