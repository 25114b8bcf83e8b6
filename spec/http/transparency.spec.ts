import { inspect } from 'node:util';
import { createFetch, type $Fetch, type FetchContext, type FetchOptions } from 'ofetch';
import { BrokenCircuitError } from 'ofetch-breaker';
import { httpRig, inSequence } from '../support/http-rig';
import { rejection } from '../support/rejection';
import { answer, cutShort, reset } from '../support/replies';

const OURS = { circuit: { threshold: 100 }, fallback: (error: unknown) => Promise.reject(error) };

/** Every own property that has a value, symbols and hidden ones too. */
function contents(options: object) {
  return new Map(
    Reflect.ownKeys(options)
      .map(
        (key) => [key, options[key] instanceof Headers ? [...options[key]] : options[key]] as const,
      )
      .filter(([, value]) => value !== undefined),
  );
}

describe.each([
  ['a 200', 200],
  ['a 503', 503],
  ['a reset', reset],
  ['a body cut short', cutShort()],
])('on %s nothing of ours shows', (_, reply) => {
  let seen: unknown[];
  const note = ({ options }: FetchContext) => void seen.push(contents(options));
  const hooks = {
    onRequest: note,
    onRequestError: note,
    onResponse: note,
    onResponseError: [note],
  };

  it.each([
    ['no hooks', {}],
    ['hooks and a parser', { ...hooks, parseResponse: JSON.parse }],
  ])('in init, hooks or error.options of a call with %s', async (_, options: FetchOptions) => {
    const inits: object[] = [];
    const transport: typeof fetch = (input, init) => {
      inits.push(init!);
      seen.push(contents(init!));
      return fetch(input, init);
    };
    const { client, url } = await httpRig(reply, { fetch: transport, circuit: { threshold: 9 } });
    async function observe(api: $Fetch, extra: object) {
      seen = [];
      const error = await api(url, { ...options, ...extra }).catch((thrown) => thrown);
      return {
        seen,
        afterwards: inits.splice(0).map(contents),
        error: contents(error.options ?? {}),
      };
    }
    expect(await observe(client.$fetch, OURS)).toEqual(
      await observe(createFetch({ fetch: transport }), {}),
    );
  });
});

describe("the caller's own objects", () => {
  it('are not written to, and may be frozen', async () => {
    const { client, url } = await httpRig(503, Object.freeze({ timeout: 5000 }));
    const { signal } = new AbortController();
    const options = Object.freeze({ ...OURS, signal, onResponse: Object.freeze([jest.fn()]) });
    const error = await rejection(client.fetch(url, options as never));
    expect([error.status, error.options.signal === signal]).toEqual([503, true]);
    expect((await client.native(url, Object.freeze({ signal }))).status).toBe(503);
  });

  it('reach fetch as they are through native', async () => {
    const transport = jest.fn(fetch);
    const { client, url } = await httpRig(200, { fetch: transport, circuit: { threshold: 3 } });
    const [request, init] = [new Request(url), { method: 'PUT' }];
    await client.native(request, init);
    expect(transport.mock.calls[0][0]).toBe(request);
    expect(transport.mock.calls[0][1]).toBe(init);
  });

  it('reach fetch when they are options that only it knows', async () => {
    const dispatcher = new (class Agent {})();
    const transport = jest.fn<Promise<Response>, Parameters<typeof fetch>>(
      async () => new Response(),
    );
    const { client, url } = await httpRig(200, { fetch: transport, dispatcher } as never);
    await client.create({ timeout: 5000 }).fetch(url, { cache: 'no-store' });
    expect(transport.mock.calls[0][1]).toMatchObject({ cache: 'no-store' });
    expect(transport.mock.calls[0][1]?.['dispatcher']).toBe(dispatcher);
  });

  it('keep their hooks when the call is refused', async () => {
    const { client, url, open } = await httpRig();
    const [onRequest, onResponse] = [jest.fn(), jest.fn()];
    open();
    await rejection(client.fetch(url, { onRequest, onResponse }));
    expect(onRequest.mock.calls[0][0].options.onResponse).toBe(onResponse);
  });
});

describe('no secret reaches lastHandled, a snapshot or a refusal', () => {
  const SECRET = 'hunter2';
  const leaky: typeof fetch = (input) =>
    Promise.reject(new Error(`request to ${String(input).replace('//', `//u:${SECRET}@`)} failed`));

  it.each([
    ['a 503 that repeats it', answer(503, { 'x-debug': SECRET }, JSON.stringify(SECRET)), fetch],
    ['a status text that repeats it', (_, out) => out.writeHead(503, SECRET).end(), fetch],
    ['a redirect that repeats it', answer(302, { location: `/${SECRET}?k=${SECRET}` }), fetch],
    ['a reset', reset, fetch],
    ['a body cut short', cutShort(), fetch],
    ['a transport that names the URL', 200, leaky],
    ['ofetch as the transport', 503, createFetch().raw as typeof fetch],
  ])('after %s', async (_, reply, transport) => {
    const { client, url, registry } = await httpRig(reply, {
      fetch: transport,
      circuit: { threshold: 1 },
    });
    const [, refusal] = await inSequence(2, () =>
      client.fetch(`${url}/hooks/${SECRET}?key=${SECRET}#${SECRET}`, {
        method: 'POST',
        headers: { authorization: `Bearer ${SECRET}` },
        body: { password: SECRET },
      }),
    );
    const circuit = registry.get(url);
    expect(refusal).toBeInstanceOf(BrokenCircuitError);
    expect(circuit?.lastHandled).toMatch(/^.{1,200}$/);
    const kept = [refusal, circuit?.lastHandled, circuit?.snapshot(), registry.snapshot()];
    expect(inspect(kept, { depth: null, showHidden: true })).not.toContain(SECRET);
  });
});
