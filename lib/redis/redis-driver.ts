/** An ioredis or node-redis client, for one server or a cluster. */
export interface RedisClient {
  duplicate(): unknown;
}

/** The little that the fleet asks of either client. */
export interface RedisDriver {
  /** Whether a command would go out now. Both clients would queue it otherwise, and send it stale. */
  readonly isReady: boolean;
  evaluate(script: string, keys: string[], args: string[]): Promise<unknown>;
  getMany(keys: string[]): Promise<unknown[]>;
  /** Listens on a connection of its own. */
  subscribe(
    channel: string,
    hear: (message: string) => void,
    lost: (error: unknown) => void,
  ): Subscription;
}

export interface Subscription {
  readonly ready: Promise<unknown>;
  close(): void;
}

interface Ioredis {
  readonly status: string;
  readonly isCluster: boolean;
  duplicate(...overrides: unknown[]): Ioredis;
  connect(): Promise<unknown>;
  disconnect(): void;
  on(event: string, listener: (first: unknown, second: string) => void): unknown;
  subscribe(channel: string): Promise<unknown>;
  eval(script: string, keyCount: number, ...keysAndArgs: string[]): Promise<unknown>;
  mget(keys: string[]): Promise<unknown[]>;
}

interface NodeRedis {
  readonly isOpen: boolean;
  readonly isReady?: boolean;
  readonly masters?: unknown[];
  duplicate(): NodeRedis;
  connect(): Promise<unknown>;
  destroy(): void;
  on(event: string, listener: (error: unknown) => void): unknown;
  subscribe(channel: string, listener: (message: string) => void): Promise<unknown>;
  eval(script: string, options: { keys: string[]; arguments: string[] }): Promise<unknown>;
  mGet(keys: string[]): Promise<unknown[]>;
}

/** Given ioredis's arguments, node-redis runs a script with no keys and no error: they must be told apart. */
export function driverFor(client: RedisClient): RedisDriver {
  return 'mGet' in client ? nodeRedisDriver(client as NodeRedis) : ioredisDriver(client as Ioredis);
}

function ioredisDriver(client: Ioredis): RedisDriver {
  return {
    get isReady() {
      // A `lazyConnect` client waits for its first command.
      return client.status === 'ready' || client.status === 'wait';
    },
    evaluate: (script, keys, args) => client.eval(script, keys.length, ...keys, ...args),
    getMany: (keys) => client.mget(keys),
    subscribe(channel, hear, lost) {
      const lazy = { lazyConnect: true };
      const subscriber = client.isCluster ? client.duplicate([], lazy) : client.duplicate(lazy);
      subscriber.on('error', lost);
      subscriber.on('close', () => {
        lost(new Error('The connection was closed'));
      });
      subscriber.on('message', (_, message) => {
        hear(message);
      });
      return {
        ready: subscriber.connect().then(() => subscriber.subscribe(channel)),
        close() {
          subscriber.disconnect();
        },
      };
    },
  };
}

function nodeRedisDriver(client: NodeRedis): RedisDriver {
  return {
    get isReady() {
      // A cluster of node-redis 5 has no `isReady`, and is open before it knows its nodes.
      return client.isReady ?? Boolean(client.masters?.length);
    },
    evaluate: (script, keys, args) => client.eval(script, { keys, arguments: args }),
    getMany: (keys) => client.mGet(keys),
    subscribe(channel, hear, lost) {
      const subscriber = client.duplicate();
      // Destroyed while it dials, a client of node-redis 5 keeps the socket, and the process, alive.
      let isDialing = !subscriber.masters;
      let isWanted = true;
      const destroyIfDue = (): void => {
        if (!isWanted && !isDialing && subscriber.isOpen) subscriber.destroy();
      };
      for (const event of ['connect', 'error']) {
        subscriber.on(event, () => {
          isDialing = false;
          destroyIfDue();
        });
      }
      subscriber.on('error', lost);
      return {
        ready: subscriber.connect().then(() => subscriber.subscribe(channel, hear)),
        close() {
          isWanted = false;
          destroyIfDue();
        },
      };
    },
  };
}
