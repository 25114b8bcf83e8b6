import { FailureClassifier, FetchError } from 'ofetch-breaker';
import { drain, httpRig, inSequence } from '../support/http-rig';
import { rejection } from '../support/rejection';
import { answer, inTurn, reset } from '../support/replies';

const mine = new Error('mine');
const throwMine = () => {
  throw mine;
};

describe.each(['fetch', 'raw', 'native'] as const)('a call through %s', (method) => {
  it.each([
    ...[200, 204, 304, 400, 401, 404, 409, 425, 499, 501].map(
      (status) => [status, 'success'] as const,
    ),
    ...[408, 429, 500, 503, 599, 600].map((status) => [status, 'failure'] as const),
  ])('that gets %i counts as one %s', async (status, verdict) => {
    const { client, url, counts } = await httpRig(status);
    await inSequence(1, () => client[method](url).then(drain));
    expect(counts()).toEqual({ [verdict]: 1 });
  });
});

describe('one call is one outcome', () => {
  it('a failure, when all of its retries fail', async () => {
    const { client, url, server, counts } = await httpRig(503);
    await rejection(client.fetch(url, { retry: 4 }));
    expect([server.hits, counts()]).toEqual([5, { failure: 1 }]);
  });

  it('a success, when its last retry succeeds', async () => {
    const { client, url, counts } = await httpRig(inTurn(503, reset, 200));
    expect(await client.fetch(url, { retry: 2 })).toEqual({ status: 200 });
    expect(counts()).toEqual({ success: 1 });
  });

  it('a failure under ignoreResponseError, while the caller gets the body', async () => {
    const { client, url, counts } = await httpRig(503, { ignoreResponseError: true });
    expect(await client.fetch(url)).toEqual({ status: 503 });
    expect(counts()).toEqual({ failure: 1 });
  });
});

describe("a user's hook", () => {
  it.each([
    ['onResponse', 200, 'success'],
    ['onResponse', 503, 'failure'],
    ['onResponseError', 404, 'success'],
    ['onResponseError', 503, 'failure'],
    ['parseResponse', 200, 'success'],
    ['parseResponse', 503, 'failure'],
  ])('%s that throws on a %i leaves it a %s', async (hook, status, verdict) => {
    const { client, url, server, counts } = await httpRig(status);
    expect(await rejection(client.fetch(url, { [hook]: throwMine }))).toBe(mine);
    expect([server.hits, counts()]).toEqual([1, { [verdict]: 1 }]);
  });

  it('onRequestError that throws leaves a network error a failure', async () => {
    const { client, url, counts } = await httpRig(reset);
    expect(await rejection(client.fetch(url, { onRequestError: throwMine }))).toBe(mine);
    expect(counts()).toEqual({ failure: 1 });
  });

  it('onRequest that throws is counted nowhere', async () => {
    const { client, url, server, names } = await httpRig();
    expect(await rejection(client.fetch(url, { onRequest: throwMine }))).toBe(mine);
    expect([server.hits, names()]).toEqual([0, []]);
  });

  it('onRequest that throws before a retry leaves the failure before it standing', async () => {
    const { client, url, counts } = await httpRig(503);
    const onRequest = jest.fn(throwMine).mockReturnValueOnce(undefined as never);
    expect(await rejection(client.fetch(url, { onRequest }))).toBe(mine);
    expect(counts()).toEqual({ failure: 1 });
  });

  it('retryDelay that throws leaves the failure before it standing', async () => {
    const { client, url, counts } = await httpRig(503);
    expect(await rejection(client.fetch(url, { retryDelay: throwMine }))).toBe(mine);
    expect(counts()).toEqual({ failure: 1 });
  });

  it("that swaps the response changes the caller's result, and not the count", async () => {
    const { client, url, counts } = await httpRig(503);
    const cached = Object.assign(new Response(), { _data: 'cached' });
    const result = await client.fetch(url, {
      onResponse: (context) => void (context.response = cached),
    });
    expect([result, counts()]).toEqual(['cached', { failure: 1 }]);
  });
});

describe('what judges a call is given', () => {
  it('any response as a result with its body parsed, and the request as data', async () => {
    const shouldHandle = jest.fn();
    const { client, url } = await httpRig(503, { circuit: { shouldHandle } });
    const { signal } = new AbortController();
    await rejection(client.fetch('/a', { baseURL: url, method: 'put', query: { b: 1 }, signal }));

    expect(shouldHandle).toHaveBeenCalledTimes(1);
    const [outcome, context] = shouldHandle.mock.calls[0];
    expect(outcome).toMatchObject({ type: 'result', result: { _data: { status: 503 } } });
    expect(context).toMatchObject({
      name: url,
      data: { request: `${url}/a?b=1`, options: { method: 'PUT' } },
    });
    expect(context.signal).toBe(signal);
  });

  it("a network error as the transport's own error", async () => {
    const shouldHandle = jest.fn();
    const { client, url } = await httpRig(reset, { circuit: { shouldHandle } });
    const error = await rejection(client.fetch(url));
    expect(error).toBeInstanceOf(FetchError);
    expect(shouldHandle.mock.calls[0][0].error).toBe(error.cause);
  });
});

describe('the verdict', () => {
  it('can come from the body of a 200, which the caller still gets', async () => {
    const { client, url, state } = await httpRig(answer(200, {}, '{"errors":["down"]}'));
    const shouldHandle = ({ result }: { result?: unknown; type: string }) =>
      'errors' in (result as { _data: object })._data;
    expect(await client.fetch(url, { circuit: { threshold: 1, shouldHandle } })).toEqual({
      errors: ['down'],
    });
    expect(state()).toBe('open');
  });

  it("follows a classifier's statusCodes", async () => {
    const classifier = new FailureClassifier({ statusCodes: [403] });
    const { client, url, counts } = await httpRig(inTurn(403, 503), { circuit: { classifier } });
    await rejection(client.fetch(url));
    expect(counts()).toEqual({ failure: 1 });
    await rejection(client.fetch(url));
    expect(counts()).toEqual({ failure: 1, success: 1 });
  });

  it('is a success for status 0, as an opaque response has', async () => {
    const { client, url, counts } = await httpRig(200, { fetch: async () => Response.error() });
    expect((await client.raw(url)).status).toBe(0);
    expect(counts()).toEqual({ success: 1 });
  });
});
