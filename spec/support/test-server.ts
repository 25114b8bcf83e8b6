import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { respond, type Reply } from './replies';

export type { Reply };

const running = new Set<TestServer>();

afterEach(() => Promise.all([...running].map((server) => server.stop())));

/** A real HTTP server on loopback. It stops by itself at the end of the spec. */
export class TestServer {
  url = '';
  readonly requests: IncomingMessage[] = [];
  /** How the next request is answered. Assign to it to break or mend the server. */
  reply: Reply;
  readonly #responses: ServerResponse[] = [];
  readonly #server = createServer((request, response) => {
    this.requests.push(request);
    this.#responses.push(response);
    respond(this.reply, request, response);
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

  /** Answers the `nth` request, counted from 1, once it has arrived. It must be unanswered. */
  async answer(nth: number, reply: Reply) {
    await this.received(nth);
    respond(reply, this.requests[nth - 1], this.#responses[nth - 1]);
  }

  /** Resolves once the client has let go of the `nth` request, counted from 1. */
  async hungUp(nth: number) {
    await this.received(nth);
    const response = this.#responses[nth - 1];
    if (!response.closed) await once(response, 'close');
  }

  async stop() {
    if (!running.delete(this)) return;
    this.#server.close().closeAllConnections();
    await once(this.#server, 'close');
  }
}
