import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { ofetch, type $Fetch, type FetchContext, type FetchOptions } from 'ofetch';
import { ResilientFetchClient } from 'ofetch-breaker';
import { REPLIES, scenarios, stage, type Scenario } from '../support/http-scenarios';
import { inTurn } from '../support/replies';
import { TestServer } from '../support/test-server';

/**
 * Options as they can be compared. Left out are the `signal` that ofetch adds for its `timeout`, and
 * the query, which a retry of ours restates: the request's URL shows it.
 */
function optionsView({ signal, query, params, headers, ...rest }: FetchOptions) {
  const values = Object.entries(rest).map(([key, value]) => [
    key,
    typeof value === 'function' ? value.name : Array.isArray(value) ? value.length : String(value),
  ]);
  return { ...Object.fromEntries(values), headers: [...new Headers(headers)] };
}

function contextView({ request, options, response, error }: Partial<FetchContext>) {
  return {
    request: request instanceof Request ? { url: request.url } : String(request),
    options: options && optionsView(options),
    status: response?.status,
    error: error?.message,
  };
}

async function bodyView(data: unknown) {
  const kind = Object.prototype.toString.call(data);
  if (!/Blob|ArrayBuffer|ReadableStream/.test(kind)) return data;
  return [kind, await new Response(data as BodyInit).text().catch(() => 'cut short')];
}

/** All that the caller, its hooks and the server see of one call, in order. */
async function transcript(
  scenario: Scenario,
  server: TestServer,
  create: (defaults: FetchOptions) => $Fetch,
) {
  const events: unknown[] = [];
  const script = inTurn(...scenario.script.map((name) => REPLIES[name]));
  server.reply = async (incoming, response) => {
    const { method, url, headers } = incoming;
    events.push({ method, url, headers: { ...headers }, body: await text(incoming) });
    script(incoming, response);
  };
  const { client, call, request } = stage(scenario, server.url, (hook, context) =>
    events.push({ hook, ...contextView(context) }),
  );

  try {
    const api = create(client);
    const response = scenario.raw ? await api.raw(request, call) : undefined;
    const result = await bodyView(response ? response._data : await api(request, call));
    return [...events, { result, status: response?.status, url: response?.url }];
  } catch (thrown) {
    const error = thrown as FetchContext & Error & { data: unknown; cause?: Error };
    const { name, message, cause } = error;
    const data = await bodyView(error.data);
    return [...events, { name, message, cause: cause?.message, data, ...contextView(error) }];
  }
}

describe('while its circuit is closed', () => {
  it('a client does all that ofetch does, and counts a call that left once', async () => {
    const server = await TestServer.start();
    const reached = { results: 0, errors: 0, retries: 0 };
    const property = fc.asyncProperty(scenarios, async (scenario) => {
      const plain = await transcript(scenario, server, (defaults) => ofetch.create(defaults));
      const client = new ResilientFetchClient();
      const before = server.hits;
      const guarded = await transcript(scenario, server, client.$fetch.create);
      expect(guarded).toEqual(plain);

      const requests = server.hits - before;
      const totals = Object.values(client.registry.get(server.url)?.snapshot().totals ?? {});
      const counted = totals.reduce((sum, count) => sum + count, 0);
      // A stream that a hook has swapped for something else is never read, and so has no verdict.
      const mayDropStream =
        /swap/.test(JSON.stringify(scenario)) && /stream|events/.test(JSON.stringify(scenario));
      if (mayDropStream) expect(counted).toBeLessThanOrEqual(1);
      else expect(counted).toBe(Math.min(requests, 1));
      reached['result' in (plain.at(-1) as object) ? 'results' : 'errors']++;
      if (requests > 1) reached.retries++;
    });

    await fc.assert(property, { seed: 1_505, numRuns: 500 });
    expect(Math.min(...Object.values(reached))).toBeGreaterThan(25);
  });
});
