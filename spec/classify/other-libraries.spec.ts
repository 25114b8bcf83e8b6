import { HttpException } from '@nestjs/common';
import axios from 'axios';
import { OriginCircuit } from 'ofetch-breaker';
import { ofetch } from 'ofetch';
import { TestServer } from '../support/test-server';

/** How a new circuit counts one call. */
async function counted(fn: () => unknown) {
  const circuit = new OriginCircuit();
  await circuit.execute(fn).catch(() => {});
  return Object.entries(circuit.snapshot().totals).find(([, count]) => count > 0)?.[0];
}

describe('under execute', () => {
  it.each<[string, (url: string) => Promise<unknown>]>([
    ["fetch's response", (url) => fetch(url)],
    ["ofetch's FetchError", (url) => ofetch(url)],
    ["axios's error", (url) => axios.get(url, { proxy: false })],
    ["axios's response", (url) => axios.get(url, { proxy: false, validateStatus: null })],
    [
      "Nest's HttpException",
      async (url) => Promise.reject(new HttpException('text', (await fetch(url)).status)),
    ],
  ])('%s is a success for a 404 and a failure for a 503', async (_, call) => {
    const server = await TestServer.start(404);
    expect(await counted(() => call(server.url))).toBe('success');
    server.reply = 503;
    expect(await counted(() => call(server.url))).toBe('failure');
  });

  it.each<[string, (url: string, signal: AbortSignal) => Promise<unknown>]>([
    ['fetch', (url, signal) => fetch(url, { signal })],
    ['ofetch', (url, signal) => ofetch(url, { signal })],
    ['axios', (url, signal) => axios.get(url, { signal, proxy: false })],
  ])("%s's cancellation is a success, though the circuit never saw the signal", async (_, call) => {
    const controller = new AbortController();
    const server = await TestServer.start(() => controller.abort());
    expect(await counted(() => call(server.url, controller.signal))).toBe('success');
  });

  it("fetch's AbortSignal.timeout is a failure", async () => {
    const { url } = await TestServer.start(() => {});
    expect(await counted(() => fetch(url, { signal: AbortSignal.timeout(1) }))).toBe('failure');
  });
});
