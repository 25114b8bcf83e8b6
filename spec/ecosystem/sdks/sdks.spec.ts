import { createOpenAI } from '@ai-sdk/openai';
import { generateText, streamText } from 'ai';
import {
  BrokenCircuitError,
  ManualClock,
  OriginCircuit,
  ResilientFetchClient,
  TimeoutError,
} from 'ofetch-breaker';
import OpenAI from 'openai';
import Stripe from 'stripe';
import { examples, runExample } from '../../support/doc-example';
import { freezeTimers, inSequence, nextTurn } from '../../support/http-rig';
import { rejection } from '../../support/rejection';
import { answer, silence, type Reply } from '../../support/replies';
import { TestServer } from '../../support/test-server';
import { chunk, COMPLETION, DONE, events, overloaded, textOf } from './replies';

const apiKey = 'dummy';
const prompt = { model: 'small', max_tokens: 1, messages: [] };

/** Runs an example as the page has it, against a server. */
async function example(heading: string, reply: Reply) {
  const server = await TestServer.start(reply);
  const { hostname: host, port } = new URL(server.url);
  const config = { host, port, protocol: 'http', telemetry: false } as const;
  const exported = runExample(examples('sdks.md', heading)[0], {
    apiKey,
    baseURL: server.url,
    config,
  });
  const circuit = () => (exported.client as ResilientFetchClient).registry.circuit(server.url);
  return { server, config, circuit, ...exported };
}

type Example = Awaited<ReturnType<typeof example>>;

describe.each<[string, string, (sdks: Example) => Promise<unknown>]>([
  ['OpenAI', 'OpenAI and Anthropic', ({ openai }) => openai.chat.completions.create(prompt)],
  ['Anthropic', 'OpenAI and Anthropic', ({ anthropic }) => anthropic.messages.create(prompt)],
  ['Stripe', 'Stripe', ({ stripe }) => stripe.customers.retrieve('cus_1')],
  [
    'Vercel AI',
    'Vercel AI',
    ({ provider }) => generateText({ model: provider.chat('small'), prompt: 'Hi' }),
  ],
])('%s, with its retries on,', (_, heading, call) => {
  it('gets its answer, which is one success', async () => {
    const sdks = await example(heading, COMPLETION);
    await call(sdks);
    expect(sdks.circuit().snapshot().totals).toMatchObject({ success: 1, failure: 0 });
  });

  it.each(['open', 'isolate'] as const)(
    'reports the refusal after a long %s() without a retry',
    async (command) => {
      const sdks = await example(heading, COMPLETION);
      sdks.circuit()[command](3_600_000);
      expect(BrokenCircuitError.find(await rejection(call(sdks)))).toMatchObject({
        circuit: sdks.server.url,
        code: command === 'open' ? 'ERR_CIRCUIT_OPEN' : 'ERR_CIRCUIT_ISOLATED',
      });
      expect([sdks.server.hits, sdks.circuit().snapshot().totals.refused]).toEqual([0, 1]);
    },
  );

  it('shows an outer circuit a refusal, which is no failure and gets the fallback', async () => {
    const sdks = await example(heading, COMPLETION);
    const outer = new OriginCircuit({ threshold: 1 });
    sdks.circuit().isolate();
    expect(await outer.execute(() => call(sdks), { fallback: () => 'spare' })).toBe('spare');
    expect(outer.snapshot()).toMatchObject({ state: 'closed', totals: { ignored: 1 } });
  });
});

describe("the server's own 503", () => {
  /** The example on a clock that moves only while the SDK sleeps, just after five 503s have opened it. */
  async function opened() {
    const sdks = await example('OpenAI and Anthropic', overloaded);
    const clock = new ManualClock();
    sdks.client.registry.configure({ clock });
    const hi = { model: 'small', messages: [{ role: 'user', content: 'Hi' }] };
    const askOnce = () => sdks.openai.chat.completions.create(hi, { maxRetries: 0 });
    await inSequence(5, askOnce);
    expect(sdks.circuit().state).toBe('open');
    freezeTimers();
    const sleeps: number[] = [];
    sdks.client.registry.on('refused', async ({ error }) => {
      await nextTurn();
      if (jest.getTimerCount() === 0) return;
      sleeps.push(error.retryAfter);
      clock.advance(error.retryAfter);
      jest.advanceTimersByTime(error.retryAfter);
    });
    return { ...sdks, askOnce, clock, sleeps };
  }

  it('that was a blip loses no call: the SDK retries when the break ends', async () => {
    const { server, ask, sleeps } = await opened();
    server.reply = COMPLETION;
    expect([await ask('Hi'), sleeps.length, server.hits]).toEqual(['Hello', 1, 6]);
  });

  it('that outlasts a probe is spared, and calls fail at once', async () => {
    const { server, askOnce, ask, clock, sleeps, circuit } = await opened();
    clock.advance(circuit().snapshot().retryAfter!);
    await rejection(askOnce());
    expect([await ask('Hi'), sleeps, server.hits]).toEqual([
      'The assistant is unavailable.',
      [],
      6,
    ]);
  });
});

describe('a refusal is found under the other setting too:', () => {
  async function refusing(refusal: 'throw' | 'response') {
    const { server, config } = await example('Stripe', COMPLETION);
    const client = new ResilientFetchClient({ refusal });
    client.registry.circuit(server.url).isolate();
    return { baseURL: server.url, fetch: client.native, config };
  }

  it("thrown, in OpenAI's cause", async () => {
    const { baseURL, fetch } = await refusing('throw');
    const error = await rejection(
      new OpenAI({ apiKey, baseURL, fetch, maxRetries: 0 }).models.list(),
    );
    expect([
      error instanceof OpenAI.APIConnectionError,
      BrokenCircuitError.find(error)?.circuit,
    ]).toEqual([true, baseURL]);
  });

  it("thrown, in Stripe's detail", async () => {
    const { baseURL, fetch, config } = await refusing('throw');
    const httpClient = Stripe.createFetchHttpClient(fetch);
    const stripe = new Stripe(apiKey, { ...config, httpClient, maxNetworkRetries: 0 });
    const error = await rejection(stripe.customers.retrieve('cus_1'));
    expect([error.type, BrokenCircuitError.find(error)?.circuit]).toEqual([
      'StripeConnectionError',
      baseURL,
    ]);
  });

  it("as a response, in Vercel's lastError after its retry", async () => {
    const { baseURL, fetch } = await refusing('response');
    freezeTimers();
    const model = createOpenAI({ apiKey, baseURL, fetch }).chat('small');
    const call = rejection(generateText({ model, prompt: 'Hi', maxRetries: 1 }));
    while (jest.getTimerCount() === 0) await nextTurn();
    jest.runAllTimers();
    const error = await call;
    expect([error.name, BrokenCircuitError.find(error)?.circuit]).toEqual([
      'AI_RetryError',
      baseURL,
    ]);
  });
});

describe('a streamed answer', () => {
  const stream = async ({ openai }: Example) =>
    openai.chat.completions.create({ ...prompt, stream: true });

  it('may outlast timeout, and is a success at its end', async () => {
    const sdks = await example('OpenAI and Anthropic', events([chunk('a')], 'hold'));
    freezeTimers();
    const chunks = await stream(sdks);
    jest.advanceTimersByTime(120_000);
    await sdks.server.answer(1, (_, response) => response.end(chunk('b') + DONE));
    expect(await textOf(chunks)).toBe('ab');
    expect(sdks.circuit().snapshot().totals).toMatchObject({ success: 1 });
  });

  it.each<[string, string, (sdks: Example) => Promise<AsyncIterable<unknown>>]>([
    ['OpenAI', 'OpenAI and Anthropic', stream],
    [
      'Anthropic',
      'OpenAI and Anthropic',
      ({ anthropic }) => anthropic.messages.create({ ...prompt, stream: true }),
    ],
    [
      'Vercel AI',
      'Vercel AI',
      async ({ provider }) =>
        streamText({ model: provider.chat('small'), prompt: 'Hi', onError: () => undefined })
          .textStream,
    ],
  ])('that breaks off under %s is a failure', async (_, heading, open) => {
    const sdks = await example(heading, events([chunk('a')], 'cut'));
    await Promise.allSettled([textOf(await open(sdks))]);
    expect(sdks.circuit().snapshot().totals).toMatchObject({ success: 0, failure: 1 });
  });

  it('that stalls ends in a TimeoutError, a failure', async () => {
    const sdks = await example('OpenAI and Anthropic', events([chunk('a')], 'hold'));
    freezeTimers();
    const chunks = (await stream(sdks))[Symbol.asyncIterator]();
    await chunks.next();
    const next = rejection(chunks.next());
    await nextTurn();
    jest.advanceTimersByTime(30_000);
    expect(await next).toBeInstanceOf(TimeoutError);
    expect(sdks.circuit().snapshot().totals).toMatchObject({ success: 0, failure: 1 });
  });

  it('whose reader leaves is no failure, and lets the socket go', async () => {
    const sdks = await example('OpenAI and Anthropic', events([chunk('a')], 'hold'));
    for await (const first of await stream(sdks)) if (first) break;
    await sdks.server.hungUp(1);
    expect(sdks.circuit().snapshot().totals).toMatchObject({ success: 1, failure: 0 });
  });

  it('that never begins is a failure after timeout', async () => {
    const { server, openai, circuit } = await example('OpenAI and Anthropic', silence);
    freezeTimers();
    const call = rejection(openai.models.list({ maxRetries: 0 }));
    await server.received(1);
    jest.advanceTimersByTime(60_000);
    expect(await call).toBeInstanceOf(OpenAI.APIConnectionTimeoutError);
    expect(circuit().snapshot().totals).toMatchObject({ failure: 1 });
  });
});

describe('a model that is down', () => {
  it('is refused with no circuit named for it, and no other call is', async () => {
    const { server, client } = await example('OpenAI and Anthropic', COMPLETION);
    const openai = new OpenAI({ apiKey, baseURL: server.url, fetch: client.native, maxRetries: 0 });
    function ask(model: string) {
      server.reply = model === 'large' ? overloaded : COMPLETION;
      return openai.chat.completions.create({ ...prompt, model });
    }
    const ends = await inSequence(8, async () => {
      await ask('small');
      return ask('large');
    });
    expect(BrokenCircuitError.find(ends.at(-1))?.part).toEqual(['body model']);

    expect((await ask('small')).choices[0].message.content).toBe('Hello');
    server.reply = answer(200, {}, '{"data":[]}');
    expect((await openai.models.list()).data).toEqual([]);
  });
});
