const HOST = '127.0.0.1';
/** The clients' own back-off grows to seconds, which would be most of what a run measures. */
const RECONNECT = () => 50;

/** Ways to make a user's client, which starts connecting. Each loads only its own package. */
const MAKERS = {
  ioredis(port, options) {
    const { Redis } = require('ioredis');
    return new Redis(port, HOST, { retryStrategy: RECONNECT, ...options });
  },
  'ioredis cluster'(port, options) {
    const { Cluster } = require('ioredis');
    return new Cluster([{ host: HOST, port }], options);
  },
  'node-redis'(port, options) {
    const socket = { host: HOST, port, reconnectStrategy: RECONNECT };
    return connecting(require('redis').createClient({ socket, ...options }));
  },
  'node-redis cluster'(port, options) {
    const rootNodes = [{ socket: { host: HOST, port } }];
    return connecting(require('redis').createCluster({ rootNodes, ...options }));
  },
};

const ignore = () => {};

function connecting(client) {
  client.connect().catch(ignore);
  return client;
}

/** A client of that kind for a server on loopback, and the function that closes it. */
function openClient(kind, port, options) {
  const client = MAKERS[kind](port, options).on('error', ignore);
  const close = () =>
    kind.startsWith('ioredis') ? client.disconnect() : client.isOpen && client.destroy();
  return { client, close };
}

module.exports = { HOST, openClient };
