const HOST = '127.0.0.1';
/** The name under which a spec's Sentinel knows its master. */
const MASTER = 'fleet';
/** The clients' own back-off grows to seconds, which would be most of what a run measures. */
const RECONNECT = () => 50;

const PACKAGES = {
  ioredis: 'ioredis',
  'ioredis-5': 'ioredis-5',
  'node-redis': 'redis',
  'node-redis-5': 'redis-5',
};

const socket = (port) => ({ host: HOST, port, reconnectStrategy: RECONNECT });

const IOREDIS = {
  server: ({ Redis }, port, options) =>
    new Redis(port, HOST, { retryStrategy: RECONNECT, ...options }),
  cluster: ({ Cluster }, port, options) => new Cluster([{ host: HOST, port }], options),
  sentinel: ({ Redis }, port, options) =>
    new Redis({
      sentinels: [{ host: HOST, port }],
      name: MASTER,
      retryStrategy: RECONNECT,
      ...options,
    }),
};

const NODE_REDIS = {
  server: ({ createClient }, port, options) => createClient({ socket: socket(port), ...options }),
  pool: ({ createClientPool }, port, options) =>
    createClientPool({ socket: socket(port), ...options }),
  cluster: ({ createCluster }, port, options) =>
    createCluster({ rootNodes: [{ socket: { host: HOST, port } }], ...options }),
  sentinel: ({ createSentinel }, port, options) =>
    createSentinel({ name: MASTER, sentinelRootNodes: [{ host: HOST, port }], ...options }),
};

const ignore = () => {};

/**
 * A user's client for a server on loopback, which starts connecting, and the function that closes it.
 * Its `kind` is a package, and maybe a form: `'ioredis'`, `'node-redis-5 pool'`.
 */
function openClient(kind, port, options) {
  const [name, form = 'server'] = kind.split(' ');
  const isIoredis = name.startsWith('ioredis');
  const make = (isIoredis ? IOREDIS : NODE_REDIS)[form];
  const client = make(require(PACKAGES[name]), port, options).on('error', ignore);
  if (!isIoredis) client.connect().catch(ignore);
  return {
    client,
    close: () => (isIoredis ? client.disconnect() : client.isOpen && client.destroy()),
  };
}

module.exports = { HOST, MASTER, openClient };
