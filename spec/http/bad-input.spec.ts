import { Readable } from 'node:stream';
import { ofetch } from 'ofetch';
import {
  CircuitOptionsError,
  CircuitStateProvider,
  ManualControl,
  ResilientFetchClient,
} from 'ofetch-breaker';
import { httpRig } from '../support/http-rig';
import { rejection } from '../support/rejection';
import { echo } from '../support/replies';

/** What a caller can tell an error by. */
async function failureOf(call: Promise<unknown>) {
  const { name, message } = await rejection(call);
  return { name, message };
}

describe('bad options of a client', () => {
  it.each([
    [{ circuit: { treshold: 3 } }, 'treshold'],
    [{ circuit: { threshold: '3' } }, 'threshold'],
    [{ circuit: { name: '' } }, 'name'],
    [{ circuit: false }, 'false'],
    [{ circuit: { stateProvider: new CircuitStateProvider() } }, 'stateProvider'],
    [{ threshold: 3 }, 'threshold'],
    [{ fallback: () => [] }, 'fallback'],
    [{ idleTimeout: -1 }, 'idleTimeout'],
    [{ traits: { shard: [3] } }, 'traits'],
    [{ refusal: 503 }, 'refusal'],
    [{ registry: {} }, 'registry'],
    [{ fetch: 'undici' }, 'fetch'],
    ['https://a.test', 'options'],
  ])('such as %j throw at once, from new and from create()', (options, word) => {
    const client = new ResilientFetchClient();
    for (const make of [
      () => new ResilientFetchClient(options as never),
      () => client.create(options as never),
      () => client.$fetch.create(options as never),
    ]) {
      expect(make).toThrow(CircuitOptionsError);
      expect(make).toThrow(word);
    }
  });

  it('are all listed, and leave no circuit behind', () => {
    const client = new ResilientFetchClient();
    const circuit = { failureRatio: 50, breakDuration: 0 };
    expect(() => client.create({ baseURL: 'https://a.test', circuit, fetch: 1 as never })).toThrow(
      expect.objectContaining({ problems: Array(3).fill(expect.any(String)) }),
    );
    expect(client.registry.size).toBe(0);
  });

  it("include a child's new name for a circuit that a state provider serves", () => {
    const stateProvider = new CircuitStateProvider();
    const client = new ResilientFetchClient({ circuit: { name: 'a', stateProvider } });
    expect(() => client.create({ circuit: { name: 'b' } })).toThrow('stateProvider');
  });
});

describe('bad options of a call reject it, and nothing is sent', () => {
  it.each([
    ['treshold', 'fetch', { circuit: { treshold: 3 } }],
    ['true', 'fetch', { circuit: true }],
    ['samplingSize', 'fetch', { circuit: { samplingSize: 10 } }],
    ['samplingDuration', 'raw', { circuit: { samplingDuration: 10 } }],
    ['manualControl', 'fetch', { circuit: { manualControl: new ManualControl() } }],
    ['stateProvider', 'fetch', { circuit: { stateProvider: new CircuitStateProvider() } }],
    ['fallback', 'fetch', { fallback: [] }],
    ['fallback', 'raw', { fallback: () => [] }],
    ['refusal', 'fetch', { refusal: 'response' }],
    ['idleTimeout', 'raw', { idleTimeout: '1s' }],
    ['traits', 'raw', { traits: 'shard' }],
    ['threshold', 'fetch', { threshold: 3 }],
  ] as const)('%s on %s', async (word, method, options) => {
    const { client, url, server } = await httpRig();
    const error = await rejection(client[method](url, options as never));
    expect(error).toBeInstanceOf(CircuitOptionsError);
    expect([error.message, server.hits]).toEqual([expect.stringContaining(word), 0]);
  });
});

describe.each([
  ['fetch', ofetch],
  ['native', fetch],
] as const)('through %s', (method, plain) => {
  it.each(['', '/relative', 'http://', 'http://[', 'mailto:a@b.test', undefined, null, 42])(
    'the URL %j gives the usual error, and is counted nowhere',
    async (target) => {
      const { client, names } = await httpRig();
      expect(await failureOf(client[method](target as never))).toEqual(
        await failureOf(plain(target as never)),
      );
      expect(names()).toEqual([]);
    },
  );

  it.each([
    ['a header name with a space', () => ({ headers: { 'a b': '1' } })],
    ['a header value with a line break', () => ({ headers: { a: '1\n2' } })],
    ['a header that fetch forbids', () => ({ headers: { 'transfer-encoding': 'chunked' } })],
    ['a header that fetch lacks', () => ({ headers: { expect: '100-continue' } })],
    ['a wrong length', () => ({ method: 'PUT', body: 'a', headers: { 'content-length': '9' } })],
    ['a GET with a body', () => ({ body: 'a' })],
    ['an unsupported method', () => ({ method: 'TRACE' })],
    ['a wrong redirect mode', () => ({ redirect: 'never' })],
    ['a controller in place of its signal', () => ({ signal: new AbortController() })],
    ['a locked stream', () => upload(locked())],
    ['a web stream that fails', () => upload(new ReadableStream({ pull: failToRead }))],
    ['a Node stream that fails', () => upload(new Readable({ read: failToRead }))],
  ])("%s gives the usual error, and is not the origin's fault", async (_, options) => {
    const { client, url, server, probeDue, counts, state } = await httpRig(echo);
    probeDue();
    expect(await failureOf(client[method](url, options() as never))).toEqual(
      await failureOf(plain(url, options() as never)),
    );
    expect(counts()).not.toHaveProperty('failure');
    expect(state()).not.toBe('closed');

    server.reply = 200;
    await client[method](url);
    expect(state()).toBe('closed');
  });

  it("a URL with a password is not the origin's fault", async () => {
    const { client, url, counts } = await httpRig();
    await rejection(client[method](url.replace('//', '//user:password@')));
    expect(counts()).toEqual({ ignored: 1 });
  });

  it("a Request whose own stream fails is not the origin's fault", async () => {
    const { client, url, counts } = await httpRig(echo);
    const init = upload(new ReadableStream({ pull: failToRead }));
    await rejection(client[method](new Request(url, init as RequestInit)));
    expect(counts()).toEqual({ ignored: 1 });
  });

  it("a Request that was read already is not the origin's fault", async () => {
    const { client, url, counts } = await httpRig();
    const request = new Request(url, { method: 'PUT', body: 'a' });
    await request.text();
    await rejection(client[method](request));
    expect(counts()).toEqual({ ignored: 1 });
  });
});

describe('a custom fetch', () => {
  it('that throws at once is retried and wrapped as in ofetch, and is one failure', async () => {
    const down = new Error('down');
    const transport = jest.fn(() => {
      throw down;
    });
    const { client, url, counts } = await httpRig(200, { fetch: transport });
    expect(await rejection(client.fetch(url))).toMatchObject({ name: 'FetchError', cause: down });
    expect([transport.mock.calls.length, counts()]).toEqual([2, { failure: 1 }]);
  });

  it('that gives nothing is called once, and holds no probe slot', async () => {
    const transport = jest.fn();
    const { client, url, probeDue, registry } = await httpRig(200, { fetch: transport });
    probeDue();
    expect(await rejection(client.fetch(url))).toMatchObject({ name: 'TypeError' });
    expect([transport.mock.calls.length, registry.get(url)?.available]).toEqual([1, true]);
    expect([await client.native(url), registry.get(url)?.available]).toEqual([undefined, true]);
  });

  it('that gives a stub with no headers has it passed on, and holds no probe slot', async () => {
    const stub = { ok: false, status: 503 } as Response;
    const { client, url, probeDue, state } = await httpRig(200, { fetch: async () => stub });
    expect(await rejection(client.fetch(url))).toMatchObject({ name: 'FetchError', status: 503 });
    probeDue();
    expect(await client.native(url)).toBe(stub);
    expect(state()).not.toBe('half-open');
  });
});

function upload(body: unknown) {
  return { method: 'PUT', body, duplex: 'half' };
}

function locked() {
  const stream = new Blob(['a']).stream();
  stream.getReader();
  return stream;
}

function failToRead(): never {
  throw new Error('The file is gone');
}
