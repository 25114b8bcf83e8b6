import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

/** A status to answer with, or a handler that answers (or does not) by itself. */
export type Reply = number | ((request: IncomingMessage, response: ServerResponse) => unknown);

const running = new Set<TestServer>();

afterEach(() => Promise.all([...running].map((server) => server.stop())));

/** A real HTTP server on loopback. It stops by itself at the end of the spec. */
export class TestServer {
  url = '';
  readonly requests: IncomingMessage[] = [];
  /** How the next request is answered. Assign to it to break or mend the server. */
  reply: Reply;
  readonly #server = createServer((request, response) => {
    this.requests.push(request);
    if (typeof this.reply === 'function') return this.reply(request, response);
    response.writeHead(this.reply, { 'content-type': 'application/json' });
    return response.end(JSON.stringify({ status: this.reply }));
  });

  private constructor(reply: Reply) {
    this.reply = reply;
  }

  static async start(reply: Reply = 200) {
    const server = new TestServer(reply);
    await once(server.#server.listen(0, '127.0.0.1'), 'listening');
    server.url = `http://127.0.0.1:${(server.#server.address() as AddressInfo).port}`;
    running.add(server);
    return server;
  }

  get hits() {
    return this.requests.length;
  }

  /** Resolves once `count` requests have arrived in all. */
  async received(count: number) {
    while (this.hits < count) await once(this.#server, 'request');
  }

  async stop() {
    if (!running.delete(this)) return;
    this.#server.close().closeAllConnections();
    await once(this.#server, 'close');
  }
}
