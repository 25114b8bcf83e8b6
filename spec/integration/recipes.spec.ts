import { BrokenCircuitError } from 'ofetch-breaker';
import { APIConnectionError, APIConnectionTimeoutError } from 'openai';
import { examples, runExample } from '../support/doc-example';
import { freezeTimers, inSequence } from '../support/http-rig';
import { rejection } from '../support/rejection';
import { answer, cutShort, respond, silence, stall, type Reply } from '../support/replies';
import { TestServer } from '../support/test-server';

/** Runs a recipe as the page has it, against a server. `load` runs it again, as a new process would. */
async function recipe(heading: string, reply: Reply, declared = {}) {
  const server = await TestServer.start(reply);
  const [code] = examples('recipes.md', heading);
  const load = () => runExample(code, { baseURL: server.url, ...declared });
  freezeTimers();
  return { server, load, ...load() };
}

describe('the recipe for', () => {
  it('a fallback serves the last good answer, once there is one', async () => {
    const { server, rates } = await recipe('Fallback', 501);
    expect(await rejection(rates())).toMatchObject({ status: 501 });
    server.reply = answer(200, {}, '{"EUR":1}');
    await rates();
    server.reply = 501;
    expect(await inSequence(10, rates)).toEqual(Array(10).fill({ EUR: 1 }));
    expect(server.hits).toBe(7);
  });

  it('back-off doubles the break up to a minute, less the jitter', async () => {
    const { client } = await recipe('Back-off', 501);
    await inSequence(5, () => client.fetch('/'));
    for (const seconds of [1, 2, 4, 8, 16, 32, 60, 60]) {
      const { retryAfter } = await rejection(client.fetch('/'));
      expect(retryAfter).toBeGreaterThanOrEqual(seconds * 800);
      expect(retryAfter).toBeLessThanOrEqual(seconds * 1000 + 1);
      jest.advanceTimersByTime(retryAfter + 1);
      await rejection(client.fetch('/'));
    }
  });

  it('tenants cuts off only the one that is over its quota', async () => {
    const { orders } = await recipe('One circuit for each tenant', (request, response) =>
      respond(request.headers['x-tenant'] === 'noisy' ? 429 : 200, request, response),
    );
    const ends = await inSequence(6, () => orders('noisy'));
    expect(ends[5]).toBeInstanceOf(BrokenCircuitError);
    expect(await orders('quiet')).toEqual({ status: 200 });
  });

  it('webhooks holds back a dead endpoint, and not its neighbour on the same origin', async () => {
    const { server, deliver } = await recipe('Webhooks', (request, response) =>
      respond(request.url === '/gone' ? 410 : 204, request, response),
    );
    const to = (id: string) => deliver({ id, url: `${server.url}/${id}` }, { type: 'paid' });
    expect(await inSequence(3, () => to('gone'))).toEqual([5000, 5000, 5000]);
    expect(await to('gone')).toBeGreaterThanOrEqual(24_000);
    expect([await to('alive'), server.hits]).toEqual([undefined, 4]);
  });

  it('streams counts one that ends, one that is left and those that break off', async () => {
    const { server, download, circuit } = await recipe('Streams', 200);
    async function read() {
      for await (const chunk of download('/')) expect(chunk.length).toBeGreaterThan(0);
    }
    await read();
    server.reply = stall();
    const left = download('/');
    await left.next();
    await left.return();
    await server.hungUp(2);
    server.reply = cutShort();
    await inSequence(4, read);
    expect(circuit.snapshot().totals).toEqual({ success: 1, ignored: 1, failure: 3, refused: 1 });
  });
});

describe('the recipe for the OpenAI SDK', () => {
  const sdk = (reply: Reply) => recipe('The OpenAI SDK', reply, { apiKey: 'local', model: 'any' });
  const completion = answer(200, {}, '{"choices":[{"message":{"content":"Hello"}}]}');

  it('stops after three failures, for as long as Retry-After asks, and recovers', async () => {
    const { server, ask, openai } = await sdk(answer(429, { 'retry-after': '20' }));
    expect(await inSequence(3, () => ask('Hi'))).toMatchObject(Array(3).fill({ status: 429 }));
    server.reply = completion;
    jest.advanceTimersByTime(19_000);
    expect(await ask('Hi')).toBe('The assistant is unavailable.');
    expect(await rejection(openai.models.list())).toBeInstanceOf(APIConnectionError);
    jest.advanceTimersByTime(1001);
    expect([await ask('Hi'), server.hits]).toEqual(['Hello', 4]);
    expect(server.requests[3].headers.authorization).toBe('Bearer local');
  });

  it('counts a hang as a failure', async () => {
    const { server, ask } = await sdk(silence);
    const calls = [1, 2, 3].map(() => rejection(ask('Hi')));
    await server.received(3);
    jest.advanceTimersByTime(60_000);
    expect(await Promise.all(calls)).toEqual(Array(3).fill(expect.any(APIConnectionTimeoutError)));
    expect(await ask('Hi')).toBe('The assistant is unavailable.');
  });

  it('streams an answer past the timeout', async () => {
    const { server, openai } = await sdk((_, response) =>
      response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .write('data: {"id":"a"}\n\n'),
    );
    const stream = await openai.chat.completions.create({ messages: [], stream: true });
    jest.advanceTimersByTime(120_000);
    await server.answer(1, (_, response) => response.end('data: {"id":"b"}\n\ndata: [DONE]\n\n'));
    const ids: string[] = [];
    for await (const { id } of stream) ids.push(id);
    expect(ids).toEqual(['a', 'b']);
  });
});

describe('the recipe for serverless restore', () => {
  function storeOf(saved?: string) {
    return {
      get: async () => saved,
      set: async (_: string, value: string) => void (saved = value),
    };
  }

  it('opens across instances that each make one call, and probes after the break', async () => {
    const { server, load } = await recipe('Serverless restore', 501, { store: storeOf() });
    const ends = await inSequence(8, () => load().handler());
    expect([server.hits, ends[7]]).toEqual([5, expect.any(BrokenCircuitError)]);
    server.reply = 200;
    jest.advanceTimersByTime(5001);
    expect(await load().handler()).toEqual({ status: 200 });
  });

  it('serves the request though the store holds something else', async () => {
    const warn = jest.spyOn(console, 'warn').mockImplementation();
    const { handler } = await recipe('Serverless restore', 200, { store: storeOf('{}') });
    expect([await handler(), warn.mock.calls.length]).toEqual([{ status: 200 }, 1]);
  });
});

describe('the recipe for testing', () => {
  // Its blocks define specs themselves. The stub keeps them off the network, whatever they do.
  beforeEach(() => void jest.spyOn(globalThis, 'fetch').mockRejectedValue(new Error('offline')));
  for (const code of examples('recipes.md', 'Testing your own code')) {
    runExample(code, { jest, origin: 'https://stock.test' });
  }
});
