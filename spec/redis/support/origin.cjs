const { once } = require('node:events');
const { createServer } = require('node:http');
const { HOST } = require('./clients.cjs');
const { machineTime } = require('./until.cjs');

/** The dependency of a fleet: an HTTP server that can answer each member in its own way. */
class Origin {
  url = '';
  /** Gives the status for a member's id, or `'hold'` to leave the request in `held`. */
  answer = () => 200;
  /** Every request so far, as `{ from, at, status }`. */
  hits = [];
  /** The requests that wait, as `{ from, reply(status) }`. */
  held = [];
  #server = createServer((request, response) => {
    const from = request.url.slice(1);
    const status = this.answer(from);
    const reply = (code) => response.writeHead(code).end();
    this.hits.push({ from, at: machineTime(), status });
    if (status === 'hold') this.held.push({ from, reply });
    else reply(status);
  });

  static async start() {
    const origin = new Origin();
    await once(origin.#server.listen(0, HOST), 'listening');
    origin.url = `http://${HOST}:${origin.#server.address().port}`;
    return origin;
  }

  async stop() {
    this.#server.close().closeAllConnections();
    await once(this.#server, 'close');
  }
}

module.exports = { Origin };
