import { BrokenCircuitError } from 'ofetch-breaker';
import { httpRig } from '../support/http-rig';
import { rejection } from '../support/rejection';
import { cutShort, reset, silence } from '../support/replies';
import { TestServer } from '../support/test-server';

const handBack = (error: unknown) => ({ instead: error });

describe('a fallback', () => {
  it.each([
    ['a 503', 503, { name: 'FetchError', status: 503 }],
    ['a reset', reset, { name: 'FetchError', cause: { name: 'TypeError' } }],
    ['a body cut short', cutShort(), { name: 'TypeError' }],
  ])('answers %s once, which still counts as a failure', async (_, reply, error) => {
    const { client, url, counts } = await httpRig(reply);
    const fallback = jest.fn(handBack);
    expect(await client.fetch(url, { fallback, retry: 2 })).toMatchObject({ instead: error });
    expect([fallback.mock.calls.length, counts()]).toEqual([1, { failure: 1 }]);
  });

  it.each(['open', 'isolate'] as const)('answers a refusal after %s()', async (command) => {
    const { client, url, registry } = await httpRig();
    registry.circuit(url)[command]();
    const { instead } = await client.fetch(url, { fallback: async (error) => handBack(error) });
    expect(instead).toBeInstanceOf(BrokenCircuitError);
  });

  it("answers the refusal of a call that a hook made, which is not this origin's fault", async () => {
    const { client, url, registry, counts } = await httpRig();
    const auth = await TestServer.start();
    registry.circuit(auth.url).open();
    const onRequest = () => client.fetch(auth.url);
    expect(await client.fetch(url, { onRequest, fallback: handBack })).toMatchObject({
      instead: { circuit: auth.url },
    });
    expect(counts()).toEqual({});
  });

  it.each([
    ['a 404', 404, {}],
    ['a failure that shouldHandle lets pass', 503, { circuit: { shouldHandle: () => false } }],
    ['a bad header', 200, { headers: { 'transfer-encoding': 'chunked' } }],
    ['a parser that throws on a 200', 200, { parseResponse: () => JSON.parse('{') }],
  ])('does not answer %s', async (_, status, options) => {
    const { client, url } = await httpRig(status);
    const fallback = jest.fn();
    await rejection(client.fetch(url, { ...options, fallback }));
    expect(fallback).not.toHaveBeenCalled();
  });

  it('does not answer a cancellation', async () => {
    const { client, url, server } = await httpRig(silence);
    const controller = new AbortController();
    const call = client.fetch(url, { signal: controller.signal, fallback: handBack });
    await server.received(1);
    controller.abort();
    expect(await rejection(call)).toMatchObject({ cause: { name: 'AbortError' } });
  });

  it('does not replace a result under ignoreResponseError', async () => {
    const { client, url } = await httpRig(503, { ignoreResponseError: true });
    expect(await client.fetch(url, { fallback: handBack })).toEqual({ status: 503 });
  });

  it('answers a failure, and not a 404, on a call that bypasses the circuit', async () => {
    const { client, url, server } = await httpRig(503);
    const options = { circuit: false, fallback: () => 'stale' } as const;
    expect(await client.fetch(url, options)).toBe('stale');
    server.reply = 404;
    expect(await rejection(client.fetch(url, options))).toMatchObject({ status: 404 });
  });

  it('that throws gives the caller its own error', async () => {
    const { client, url, counts } = await httpRig(503);
    const mine = new Error('no cache either');
    const fallback = () => {
      throw mine;
    };
    expect(await rejection(client.fetch(url, { fallback }))).toBe(mine);
    expect(counts()).toEqual({ failure: 1 });
  });
});
