const { randomInt } = require('node:crypto');
const { once } = require('node:events');
const { createServer } = require('node:net');
const { HOST } = require('./clients.cjs');

// Below the ports that the system hands out by itself, which any socket may take at any moment.
const FIRST = 20_000;
const COUNT = 6000;

/** A server that listens on `port`, or `undefined` if that is taken. */
async function occupy(port) {
  const server = createServer().listen(port, HOST).unref();
  try {
    await once(server, 'listening');
    return server;
  } catch (error) {
    if (error.code !== 'EADDRINUSE') throw error;
    return undefined;
  }
}

/**
 * A free loopback port that no other spec gets until `release`, even while nothing listens on it.
 * The reservation is a listener on a twin port, so it holds between processes.
 */
async function reservePort() {
  for (;;) {
    const port = FIRST + randomInt(COUNT);
    const twin = await occupy(port + COUNT);
    const trial = twin && (await occupy(port));
    if (trial) {
      await once(trial.close(), 'close');
      return { port, release: () => twin.close() };
    }
    twin?.close();
  }
}

module.exports = { reservePort };
