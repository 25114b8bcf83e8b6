import type * as Ofetch from 'ofetch';
import { BrokenCircuitError } from 'ofetch-breaker';
import { httpRig, inSequence } from '../support/http-rig';
import { echo, inTurn, reset } from '../support/replies';

let copies = 0;

jest.mock('ofetch', () => {
  const real = jest.requireActual<typeof Ofetch>('ofetch');
  const createFetch: typeof real.createFetch = (globals) =>
    real.createFetch({
      ...globals,
      fetch(input, init) {
        copies++;
        return globals!.fetch!(
          input,
          Object.freeze({ ...init, headers: new Headers(init?.headers) }),
        );
      },
    });
  return { ...real, createFetch };
});

describe('on an ofetch that hands fetch a frozen copy of its options, a client', () => {
  it('retries, runs its hooks, opens and refuses', async () => {
    const onResponseError = jest.fn();
    const { client, url, counts } = await httpRig(inTurn(reset, 503), {
      timeout: 5000,
      circuit: { threshold: 1 },
      onResponseError,
    });
    copies = 0;
    const ends = await inSequence(2, () => client.fetch(url));
    expect(ends).toMatchObject([
      { name: 'FetchError', status: 503 },
      expect.any(BrokenCircuitError),
    ]);
    expect([copies, onResponseError.mock.calls.length, counts()]).toEqual([
      3,
      1,
      { failure: 1, refused: 1 },
    ]);
  });

  it('sends the request that ofetch and its hooks built', async () => {
    const { client, url } = await httpRig(echo, {
      onRequest: ({ options }) => options.headers.set('a', '1'),
    });
    expect(
      await client.fetch('/x', { baseURL: url, method: 'put', query: { b: 2 }, body: { c: 3 } }),
    ).toMatchObject({
      method: 'PUT',
      url: '/x?b=2',
      headers: { a: '1', 'content-type': 'application/json' },
      body: '{"c":3}',
    });
  });
});
