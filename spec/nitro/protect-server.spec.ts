import { BrokenCircuitError, CircuitOptionsError, defaultRegistry } from 'ofetch-breaker';
import { addCircuitOptions } from 'ofetch-breaker/nitro';
import { TestServer } from '../support/test-server';
import { NitroRig, printed, serverFetch } from './support/nitro-rig';

const ignore = () => undefined;

describe('protectServer', () => {
  it('counts a call and its retry once', async () => {
    new NitroRig({ circuit: { threshold: 2 } });
    const upstream = await TestServer.start(500);
    await serverFetch()(upstream.url).catch(ignore);
    expect([upstream.hits, defaultRegistry.get(upstream.url)?.state]).toEqual([2, 'closed']);
    await serverFetch()(upstream.url).catch(ignore);
    await expect(serverFetch()(upstream.url)).rejects.toThrow(BrokenCircuitError);
  });

  it('guards and logs once after reloads, under the latest options only', async () => {
    new NitroRig({ circuit: { observeOnly: true } });
    jest.isolateModules(() => {
      jest.requireActual('ofetch-breaker/nitro').protectServer(new NitroRig(), {});
    });
    const { clock } = new NitroRig({ circuit: { threshold: 2, breakDuration: 1000 } });
    const upstream = await TestServer.start(500);
    await fetch(upstream.url);
    await fetch(upstream.url);
    await expect(fetch(upstream.url)).rejects.toThrow(BrokenCircuitError);
    clock.advance(1000);
    upstream.reply = 200;
    await (await fetch(upstream.url)).text();
    expect(printed).toEqual([
      `Circuit "${upstream.url}" opened for 1 s (failures): 2 calls in a row failed (HTTP 500).`,
      `Circuit "${upstream.url}" closed after 1 s, 1 refused`,
    ]);
  });

  it('counts once under a wrapper that something else puts around fetch', async () => {
    new NitroRig({ circuit: { threshold: 2 } });
    const guarded = fetch;
    const traced = jest
      .spyOn(globalThis, 'fetch')
      .mockImplementation((...args) => guarded(...args));
    const upstream = await TestServer.start(500);
    await serverFetch()(upstream.url, { retry: false }).catch(ignore);
    expect(traced).toHaveBeenCalledTimes(1);
    expect(defaultRegistry.get(upstream.url)?.state).toBe('closed');
    traced.mockRestore();
  });

  it('leaves the globals as they were when it is not enabled', () => {
    const before = fetch;
    new NitroRig();
    expect(fetch).not.toBe(before);
    new NitroRig({ enabled: false });
    expect([fetch, serverFetch()]).toEqual([before, undefined]);
  });

  it('keeps the guard in place when the next options are bad', () => {
    new NitroRig();
    const guarded = fetch;
    expect(() => new NitroRig({ circuit: { threshold: 0 } })).toThrow(CircuitOptionsError);
    expect(fetch).toBe(guarded);
  });
});

describe('addCircuitOptions', () => {
  it("adds functions to the config's options", async () => {
    new NitroRig({ circuit: { threshold: 1 } });
    addCircuitOptions({ shouldHandle: () => true });
    const upstream = await TestServer.start(404);
    await serverFetch()(upstream.url).catch(ignore);
    expect(defaultRegistry.get(upstream.url)?.state).toBe('open');
  });

  it('leaves the environment on top, as configure() does', () => {
    jest.replaceProperty(process, 'env', { NUXT_CIRCUIT_BREAKER_CIRCUIT_OBSERVE_ONLY: 'true' });
    new NitroRig();
    addCircuitOptions({ observeOnly: false });
    expect(defaultRegistry.circuit('db').options.observeOnly).toBe(true);
    defaultRegistry.configure({});
    expect(defaultRegistry.circuit('db').options.observeOnly).toBe(true);
  });

  it.each([[null], [{ threshold: 0 }], [{ name: 'one' }]])('rejects %j', (options) => {
    expect(() => addCircuitOptions(options as never)).toThrow(CircuitOptionsError);
  });
});
