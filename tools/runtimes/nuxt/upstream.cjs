const { once } = require('node:events');
const { createServer } = require('node:http');

/** A service on loopback that can be healthy, fail or hang. */
class Upstream {
  /** The status of the next answers, or `'hang'` for none. */
  reply = 200;
  headers = {};
  hits = 0;
  #server = createServer((_, response) => {
    this.hits++;
    if (this.reply === 'hang') return;
    const headers = { 'content-type': 'application/json', ...this.headers };
    response.writeHead(this.reply, headers).end('{"inStock":7}');
  });

  /** Calls `use` with a new upstream, and stops that when it has ended. */
  static async during(use) {
    const upstream = new Upstream();
    await once(upstream.#server.listen(0, '127.0.0.1'), 'listening');
    try {
      return await use(upstream);
    } finally {
      upstream.#server.close().closeAllConnections();
    }
  }

  get port() {
    return this.#server.address().port;
  }

  get origin() {
    return `http://127.0.0.1:${this.port}`;
  }

  nextRequest() {
    return once(this.#server, 'request');
  }
}

module.exports = { Upstream };
