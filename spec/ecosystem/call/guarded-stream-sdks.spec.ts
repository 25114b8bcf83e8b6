import Anthropic from '@anthropic-ai/sdk';
import { BrokenCircuitError, TimeoutError, type StreamOptions } from 'ofetch-breaker';
import OpenAI from 'openai';
import { rig } from '../../support/circuit-rig';
import { itemsOf } from '../../support/items';
import { rejection } from '../../support/rejection';
import type { Handler } from '../../support/replies';
import { TestServer, type Reply } from '../../support/test-server';

const NONE = { success: 0, failure: 0, ignored: 0, refused: 0 };
const request = { model: 'any', messages: [], max_tokens: 1, stream: true as const };

const SDKS = [
  {
    sdk: 'OpenAI',
    ApiError: OpenAI.APIError,
    item: 'data: {"choices":[]}\n\n',
    error: 'data: {"error":{"type":"server_error","message":"Overloaded"}}\n\n',
    open: (baseURL: string, signal?: AbortSignal) =>
      new OpenAI({ baseURL, apiKey: 'local', maxRetries: 0 }).chat.completions.create(request, {
        signal,
      }),
  },
  {
    sdk: 'Anthropic',
    ApiError: Anthropic.APIError,
    item: 'event: message_start\ndata: {"type":"message_start"}\n\n',
    error: 'event: error\ndata: {"type":"error","error":{"type":"overloaded_error"}}\n\n',
    open: (baseURL: string, signal?: AbortSignal) =>
      new Anthropic({ baseURL, apiKey: 'local', maxRetries: 0 }).messages.create(request, {
        signal,
      }),
  },
];

function events(text: string, then: 'end' | 'write'): Handler {
  return (_, response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' })[then](text);
}

describe.each(SDKS)("a stream of $sdk's SDK", ({ ApiError, item, error, open }) => {
  async function setUp(reply: Reply) {
    const [{ circuit }, server] = [rig(), await TestServer.start(reply)];
    const ask = (options?: StreamOptions<unknown>) =>
      circuit.stream<unknown>(({ signal }) => open(server.url, signal), options);
    return { server, ask, totals: () => circuit.snapshot().totals };
  }

  it('that ends well is a success', async () => {
    const { ask, totals } = await setUp(events(item + item, 'end'));
    expect(await itemsOf(ask())).toHaveLength(2);
    expect(totals()).toEqual({ ...NONE, success: 1 });
  });

  it('with an error inside its 200 is a failure, and five open the circuit', async () => {
    const { ask, server } = await setUp(events(item + error, 'end'));
    for (let call = 0; call < 5; call++) {
      expect(await itemsOf(ask())).toEqual([expect.anything(), expect.any(ApiError)]);
    }
    expect([await itemsOf(ask()), server.hits]).toEqual([[expect.any(BrokenCircuitError)], 5]);
  });

  it('falls back if that error comes first, but not for a 400', async () => {
    const { ask, server, totals } = await setUp(events(error, 'end'));
    expect(await itemsOf(ask({ fallback: () => ['spare'] }))).toEqual(['spare']);
    server.reply = 400;
    expect(await itemsOf(ask({ fallback: () => ['spare'] }))).toMatchObject([{ status: 400 }]);
    expect(totals()).toEqual({ ...NONE, failure: 1, success: 1 });
  });

  it('that stalls ends in a TimeoutError, though the SDK ends quietly on an abort', async () => {
    const { ask, server, totals } = await setUp(events(item, 'write'));
    const items = await itemsOf(ask({ idleTimeout: 200 }));
    expect(items).toEqual([expect.anything(), expect.any(TimeoutError)]);
    expect(totals()).toEqual({ ...NONE, failure: 1 });
    await server.hungUp(1);
  });

  it('that is cancelled does not look complete, and lets go of its connection', async () => {
    const [{ ask, server, totals }, stop] = [
      await setUp(events(item, 'write')),
      new AbortController(),
    ];
    const stream = ask({ signal: stop.signal });
    await stream.next();
    const waiting = rejection(stream.next());
    stop.abort('stop');
    expect([await waiting, totals().failure]).toEqual(['stop', 0]);
    await server.hungUp(1);
  });

  it('that its reader leaves lets go of its connection', async () => {
    const { ask, server, totals } = await setUp(events(item, 'write'));
    for await (const chunk of ask()) if (chunk) break;
    await server.hungUp(1);
    expect(totals().failure).toBe(0);
  });
});
