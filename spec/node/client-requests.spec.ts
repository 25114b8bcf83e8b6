import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { Agent, createServer, get, request, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BrokenCircuitError, defaultRegistry } from 'ofetch-breaker';
import { upgrade } from 'undici';
import { throwing } from '../support/circuit-rig';
import { rejection } from '../support/rejection';
import { silence, stall } from '../support/replies';
import { TestServer } from '../support/test-server';
import { protect, verdicts, viaHttp } from './support/transports';

describe('a request of node:http', () => {
  it('keeps its agent, and its connection alive', async () => {
    protect();
    const [server, agent] = [
      await TestServer.start(),
      new Agent({ keepAlive: true, maxSockets: 1 }),
    ];
    await Promise.all([1, 2, 3].map(() => viaHttp(server.url, { agent })));
    const last = get(server.url, { agent }, (response) => response.resume());
    await once(last, 'close');
    expect(last).toHaveProperty('agent', agent);
    expect(new Set(server.requests.map(({ socket }) => socket)).size).toBe(1);
  });

  it('opens no connection when it is refused', async () => {
    protect();
    const [server, agent] = [await TestServer.start(), new Agent()];
    const connect = jest.spyOn(agent, 'createConnection');
    defaultRegistry.circuit(server.url).isolate();
    expect(await rejection(viaHttp(server.url, { agent }))).toBeInstanceOf(BrokenCircuitError);
    expect(connect).not.toHaveBeenCalled();
  });

  it('ends in what its agent throws and counts as nothing, though it is destroyed at once', async () => {
    protect();
    const [server, seen, error] = [await TestServer.start(), verdicts(), new Error('blocked')];
    const agent = Object.assign(new Agent(), { addRequest: throwing(error) });
    const [ended] = await once(get(server.url, { agent }).destroy(), 'error');
    expect([ended, seen]).toEqual([error, ['ignore']]);
  });

  it('streams both ways at once, and counts at the end', async () => {
    protect();
    const [server, seen] = [await TestServer.start((from, to) => from.pipe(to)), verdicts()];
    const sent = request(server.url, { method: 'POST' });
    sent.write('one');
    const [response]: IncomingMessage[] = await once(sent, 'response');
    expect([String(await once(response, 'data')), seen]).toEqual(['one', []]);
    sent.end('two');
    const [chunk] = await Promise.all([once(response, 'data'), once(sent, 'close')]);
    expect([String(chunk), seen]).toEqual(['two', ['success']]);
  });

  it.each([
    ['the request', (sent) => sent.destroy()],
    ['the response', (_, response) => response.destroy()],
    ['the response, with an error', (_, response) => response.destroy(new Error('Disk full'))],
  ])('is no failure when its caller destroys %s in mid-body', async (_what, destroy) => {
    protect();
    const [server, seen] = [await TestServer.start(stall()), verdicts()];
    const sent = get(server.url).on('error', () => undefined);
    const [response] = await once(sent, 'response');
    destroy(
      sent,
      response.on('error', () => undefined),
    );
    await new Promise((resolve) => sent.on('close', resolve));
    expect(seen).toEqual(['success']);
  });

  it('is a failure when its caller destroys it at its timeout', async () => {
    protect({ circuit: { threshold: 1 } });
    const [server, seen] = [await TestServer.start(silence), verdicts()];
    const sent = get(server.url, { timeout: 20 }).on('timeout', () => sent.destroy());
    await once(sent, 'error');
    expect(seen).toEqual(['failure']);
  });

  it('ends with its own error, uncounted, when it is destroyed at once', async () => {
    protect();
    const [server, seen, own] = [await TestServer.start(), verdicts(), new Error('Never mind')];
    expect(await once(get(server.url).destroy(own), 'error')).toEqual([own]);
    expect([seen, server.hits]).toEqual([[], 0]);
  });

  it('counts for its target when it goes to a plain proxy', async () => {
    protect();
    const proxy = await TestServer.start();
    await viaHttp(proxy.url, { path: 'http://billing.test/invoices' });
    expect([...defaultRegistry].map(({ name }) => name)).toEqual(['http://billing.test']);
  });

  it('has no circuit on a Unix socket, where every server is localhost', async () => {
    protect();
    const dir = mkdtempSync(join(tmpdir(), 'socket-'));
    const socketPath = join(dir, 'http');
    const server = createServer((_, response) => response.end('up')).listen(socketPath);
    const { body } = await viaHttp('http://localhost', { socketPath, agent: false });
    server.close();
    rmSync(dir, { recursive: true, force: true });
    expect([body, [...defaultRegistry]]).toEqual(['up', []]);
  });
});

it.each([
  [
    'node:http',
    async (url) =>
      (await once(get(url, { headers: { connection: 'upgrade', upgrade: 'echo' } }), 'upgrade'))[1],
  ],
  ['undici', async (url) => (await upgrade(url, { protocol: 'echo' })).socket],
])('an upgrade by %s is a success, and its socket works', async (_name, open) => {
  protect();
  const seen = verdicts();
  const server = createServer().on('upgrade', (_, socket) => {
    socket.write(
      'HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: echo\r\n\r\n',
    );
    socket.pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const socket = await open(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  const echoed = await once(socket.end('ping'), 'data');
  server.close();
  expect([String(echoed), seen]).toEqual(['ping', ['success']]);
});
