import { BrokenCircuitError, defaultRegistry } from 'ofetch-breaker';
import { examples, runExample } from '../support/doc-example';
import { freezeTimers, inSequence } from '../support/http-rig';
import { rejection } from '../support/rejection';
import { answer, respond, type Reply } from '../support/replies';
import { TestServer } from '../support/test-server';

// An outage is a 507 here, because ofetch does not retry it.

/** Runs a recipe as the page has it, against a server. `load` runs it again, as a new process would. */
async function recipe(heading: string, reply: Reply, declared = {}) {
  const server = await TestServer.start(reply);
  const [code] = examples('recipes.md', heading);
  const load = () => {
    defaultRegistry.reset();
    return runExample(code, { baseURL: server.url, ...declared });
  };
  freezeTimers();
  return { server, load, ...load() };
}

describe('the recipe for', () => {
  it('a fallback serves the last good answer, once there is one', async () => {
    const { server, rates } = await recipe('Fallback', 507);
    expect(await rejection(rates())).toMatchObject({ status: 507 });
    server.reply = answer(200, {}, '{"EUR":1}');
    await rates();
    server.reply = 507;
    expect(await inSequence(10, rates)).toEqual(Array(10).fill({ EUR: 1 }));
    expect(server.hits).toBe(7);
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
});

describe('the recipe for serverless restore', () => {
  function storeOf(saved = 'null') {
    return {
      load: async () => JSON.parse(saved),
      save: async (value: object) => void (saved = JSON.stringify(value)),
    };
  }

  it('opens across instances that each make one call, and probes after the break', async () => {
    const { server, load } = await recipe('Serverless restore', 507, { store: storeOf() });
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

it('the example of growing breaks doubles the break up to a minute, less the jitter', async () => {
  freezeTimers();
  const { circuit } = runExample(examples('options.md', 'Growing breaks')[0]);
  const call = () => circuit.execute(() => Promise.reject(new Error('down')));
  await inSequence(5, call);
  for (const seconds of [1, 2, 4, 8, 16, 32, 60, 60]) {
    const { retryAfter } = await rejection(call());
    expect(retryAfter).toBeGreaterThanOrEqual(seconds * 800);
    expect(retryAfter).toBeLessThanOrEqual(seconds * 1000 + 1);
    jest.advanceTimersByTime(retryAfter + 1);
    await rejection(call());
  }
});

describe('the page on testing', () => {
  // Its blocks define specs themselves. The stub keeps them off the network, whatever they do.
  beforeEach(() => void jest.spyOn(globalThis, 'fetch').mockRejectedValue(new Error('offline')));
  runExample(examples('testing.md', 'Step through a break')[0], { jest });
  runExample(examples('testing.md', 'Reset between tests')[0]);
});
