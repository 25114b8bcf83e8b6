import { Readable } from 'node:stream';
import { BrokenCircuitError, FetchError, type FetchContext } from 'ofetch-breaker';
import { freezeTimers, httpRig, nextTurn, retryWait } from '../support/http-rig';
import { rejection } from '../support/rejection';
import { echo, inTurn, reset, silence } from '../support/replies';
import { TestServer } from '../support/test-server';

describe('retries', () => {
  it.each([
    ['GET', 503, undefined, 2],
    ['GET', 501, undefined, 1],
    ['GET', 503, false, 1],
    ['POST', 503, undefined, 1],
    ['POST', 503, 2, 3],
  ] as const)('of a %s that gets %i, with retry: %s, make %i requests', async (...row) => {
    const [method, status, retry, requests] = row;
    const { client, url, server } = await httpRig(status);
    await rejection(client.fetch(url, { method, retry }));
    expect(server.hits).toBe(requests);
  });

  it('wait out retryDelay', async () => {
    const { client, url, server } = await httpRig(inTurn(503, 200));
    const { retryDelay, waiting } = retryWait(1000);
    const onRequest = jest.fn();
    freezeTimers();
    const call = client.fetch(url, { retryDelay, onRequest });
    await waiting;
    await jest.advanceTimersByTimeAsync(999);
    expect(onRequest).toHaveBeenCalledTimes(1);
    jest.advanceTimersByTime(1);
    expect([await call, server.hits]).toEqual([{ status: 200 }, 2]);
  });

  it('carry over what a hook changed, as a token refresh needs', async () => {
    const { client, url } = await httpRig(inTurn(401, echo), {
      headers: { authorization: 'stale' },
      retry: 0,
      retryStatusCodes: [401],
      onResponseError({ options }) {
        options.headers.set('authorization', 'fresh');
        options.retry = 1;
      },
    });
    expect(await client.fetch(url)).toMatchObject({ headers: { authorization: 'fresh' } });
  });

  it("keep the call's query over the client's", async () => {
    const { client, url, server } = await httpRig(503, { query: { page: 1, lang: 'en' } });
    await rejection(client.fetch(url, { query: { page: 7 }, retry: 2 }));
    expect(server.requests.map((request) => request.url)).toEqual(
      Array(3).fill('/?page=7&lang=en'),
    );
  });

  it("keep the query of a URL that a hook rewrote, over the call's", async () => {
    const { client, url } = await httpRig(inTurn(503, echo), { query: { lang: 'en' } });
    const sent = await client.fetch(url, {
      query: { token: 'stale' },
      onResponseError: (context) => void (context.request = `${url}/?token=fresh`),
    });
    expect(sent.url).toBe('/?token=fresh&lang=en');
  });

  it.each([
    ['with a body', { method: 'POST', body: 'pay' }],
    ['without one', { method: 'POST' }],
  ])('never send a Request with a POST twice, %s', async (_, init) => {
    const { client, url, server, counts } = await httpRig(503, { retry: 2 });
    expect(await rejection(client.fetch(new Request(url, init)))).toMatchObject({ status: 503 });
    expect([server.hits, counts()]).toEqual([1, { failure: 1 }]);
  });

  it('send a Request with a GET again', async () => {
    const { client, url } = await httpRig(inTurn(503, 200));
    expect(await client.fetch(new Request(url))).toEqual({ status: 200 });
  });

  it.each([
    ['web', () => new Blob(['upload']).stream()],
    ['Node', () => Readable.from(['upload'])],
  ])('that cannot leave with a spent %s stream do not hide the failure', async (_, body) => {
    const { client, url, server, counts } = await httpRig((request, response) =>
      request.resume().on('end', () => response.writeHead(503).end()),
    );
    await rejection(client.fetch(url, { method: 'PUT', body: body(), retry: 2 }));
    expect([server.hits, counts()]).toEqual([1, { failure: 1 }]);
  });
});

describe('once the circuit is no longer closed', () => {
  it('a failed attempt is the last, with no wait, and the caller gets its error', async () => {
    const { client, url, server, open } = await httpRig(silence);
    const retryDelay = jest.fn();
    const call = rejection(client.fetch(url, { retry: 5, retryDelay }));
    await server.received(1);
    open();
    await server.answer(1, 502);
    expect(await call).toMatchObject({ name: 'FetchError', status: 502, data: { status: 502 } });
    expect([server.hits, retryDelay.mock.calls]).toEqual([1, []]);
  });

  it.each([
    ['a 502', 502, { status: 502 }],
    ['a reset', reset, { cause: { name: 'TypeError' } }],
  ])('a retry that was waiting after %s stays home', async (_, reply, expected) => {
    const { client, url, server, open, counts } = await httpRig(reply);
    const { retryDelay, waiting } = retryWait(1000);
    const hook = jest.fn();
    freezeTimers();
    const call = client.fetch(url, {
      retry: 5,
      retryDelay,
      onResponse: hook,
      onRequestError: hook,
    });
    await waiting;
    open();
    jest.advanceTimersByTime(1000);

    const error = await rejection(call);
    expect(error).toBeInstanceOf(FetchError);
    expect(error).toMatchObject(expected);
    expect([server.hits, hook.mock.calls.length, counts()]).toEqual([1, 1, { failure: 1 }]);
  });

  it('a waiting retry does not become the probe', async () => {
    const { client, url, server, probeDue, state } = await httpRig(inTurn(503, 200));
    const { retryDelay, waiting } = retryWait(1000);
    freezeTimers();
    const call = client.fetch(url, { retryDelay });
    await waiting;
    probeDue();
    jest.advanceTimersByTime(1000);
    expect(await rejection(call)).toMatchObject({ name: 'FetchError' });
    await nextTurn();
    expect([server.hits, state()]).toEqual([1, 'open']);
  });
});

describe('a retry that a hook sends to another origin', () => {
  async function failover() {
    const rig = await httpRig(503);
    const spare = await TestServer.start(200);
    const onResponseError = (context: FetchContext) => void (context.request = spare.url);
    return { ...rig, spare, call: () => rig.client.fetch(rig.url, { onResponseError }) };
  }

  it('settles the first permit and takes another', async () => {
    const { call, counts, spare } = await failover();
    expect(await call()).toEqual({ status: 200 });
    expect([counts(), counts(spare.url)]).toEqual([{ failure: 1 }, { success: 1 }]);
  });

  it('goes out though the first attempt was a failed probe', async () => {
    const { call, probeDue, state } = await failover();
    probeDue();
    expect([await call(), state()]).toEqual([{ status: 200 }, 'open']);
  });

  it("is refused by that origin's open circuit", async () => {
    const { call, counts, spare, registry } = await failover();
    registry.circuit(spare.url).open();
    const error = await rejection(call());
    expect(error).toBeInstanceOf(BrokenCircuitError);
    expect([error.circuit, spare.hits, counts()]).toEqual([spare.url, 0, { failure: 1 }]);
  });
});
