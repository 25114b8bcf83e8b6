import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

/** Plays another team's service: a real HTTP server that gives one answer, or 500 while it is broken. */
export class Upstream {
  broken = false;
  requests = 0;
  private readonly server = createServer((_, response) => {
    this.requests++;
    response.writeHead(this.broken ? 500 : 200, { 'content-type': 'application/json' });
    response.end(JSON.stringify(this.broken ? { error: 'broken' } : this.answer));
  });

  constructor(private readonly answer: object) {}

  get url() {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  async start() {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
  }

  stop() {
    this.server.close().closeAllConnections();
  }
}
