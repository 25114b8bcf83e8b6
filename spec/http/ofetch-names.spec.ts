import * as plain from 'ofetch';
import * as library from 'ofetch-breaker';
import { BrokenCircuitError, createFetch, defaultRegistry } from 'ofetch-breaker';
import { rejection } from '../support/rejection';
import { echo } from '../support/replies';
import { TestServer } from '../support/test-server';

afterEach(() => defaultRegistry.reset());

describe("ofetch's names", () => {
  it('are all exported, but for its undeclared polyfill for old Node', () => {
    const names = Object.keys(jest.requireActual('ofetch'));
    expect(names.filter((name) => !(name in library))).toEqual(['createNodeFetch']);
  });

  it.each(['FetchError', 'createFetchError', 'Headers', 'AbortController'] as const)(
    "that send nothing, such as %s, are ofetch's own",
    (name) => {
      expect(library[name]).toBe(plain[name]);
    },
  );

  it.each<[string, (url: string) => Promise<unknown>]>([
    ['ofetch', library.ofetch],
    ['fetch', library.fetch],
    ['createFetch', createFetch()],
  ])('that send, such as %s, are guarded by defaultRegistry', async (_, send) => {
    const server = await TestServer.start();
    await send(server.url);
    defaultRegistry.circuit(server.url).open();
    expect(await rejection(send(server.url))).toBeInstanceOf(BrokenCircuitError);
    expect(server.hits).toBe(1);
  });

  it('include a createFetch that takes fetch and defaults', async () => {
    const { url } = await TestServer.start(echo);
    const transport = jest.fn(fetch);
    const api = createFetch({ fetch: transport, defaults: { baseURL: url } });
    expect(await api('/a')).toMatchObject({ url: '/a' });
    expect(transport).toHaveBeenCalledTimes(1);
  });
});
