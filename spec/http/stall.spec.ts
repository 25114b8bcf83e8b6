import { OriginCircuit, TimeoutError } from 'ofetch-breaker';
import { httpRig, watchedFetch } from '../support/http-rig';
import { rejection } from '../support/rejection';
import { silence, stall } from '../support/replies';

/** Blocks the event loop, as a long computation does. */
function block(ms: number) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

const fallback = (error: unknown) => error;

describe('a timeout that fires late because this process stood still is ignored', () => {
  it('by execute, whose fallback answers', async () => {
    const circuit = new OriginCircuit({ threshold: 1 });
    const call = circuit.execute(() => new Promise(() => undefined), { timeout: 20, fallback });
    block(200);
    expect(await call).toBeInstanceOf(TimeoutError);
    expect(circuit.snapshot()).toMatchObject({ state: 'closed', totals: { ignored: 1 } });
  });

  it('by fetch, whose fallback answers', async () => {
    const { client, url, counts } = await httpRig(silence, { timeout: 20, retry: 0 });
    const call = client.fetch(url, { fallback });
    block(200);
    expect((await call).cause).toBeInstanceOf(TimeoutError);
    expect(counts()).toEqual({ ignored: 1 });
  });

  it('by native', async () => {
    const { client, url, counts } = await httpRig(silence, { timeout: 20 });
    const call = rejection(client.native(url));
    block(200);
    expect([await call, counts()]).toEqual([expect.any(TimeoutError), { ignored: 1 }]);
  });

  it('by a body under idleTimeout', async () => {
    const { fetch, headersIn } = watchedFetch();
    const { client, url, counts } = await httpRig(stall(), { fetch, idleTimeout: 200 });
    const call = rejection(client.fetch(url));
    await headersIn;
    block(400);
    expect([await call, counts()]).toEqual([expect.any(TimeoutError), { ignored: 1 }]);
  });
});
