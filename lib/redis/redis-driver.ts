import type { Redis } from 'ioredis';
import { onAbort } from '../support/abort';
import type { Rule } from '../support/rules';
import { isObject } from '../support/values';
import { SCRIPT } from './script';

/** An ioredis or node-redis client: for one server, a cluster or Sentinel, or node-redis's pool. */
export interface RedisClient {
  eval(...args: never[]): unknown;
}

/** The little that the fleet asks of either client. */
export interface RedisDriver {
  /** How many commands may be out at once. A pool would spread them over connections, out of order. */
  readonly maxInFlight: number;
  /** Whether a command would go out now. Both clients would queue it otherwise, and send it stale. */
  isReady(): boolean;
  /** Runs a script, given as text or as its SHA-1. */
  run(script: string, isSha: boolean, keys: string[], args: string[]): Promise<unknown>;
  /** Listens on a connection of its own, until `ended` aborts. */
  subscribe(channel: string, listener: ChannelListener, ended: AbortSignal): Promise<unknown>;
}

type ChannelListener = { hear: (message: string) => void; lost: (error: unknown) => void };

type Ioredis = Redis & { duplicate(...overrides: unknown[]): Redis };

interface NodeRedis {
  readonly isOpen: boolean;
  readonly isReady?: boolean;
  /** Only a cluster has `masters`, only a pool `execute`, and only a Sentinel client `getMasterNode`. */
  readonly masters?: unknown[];
  readonly getMasterNode?: unknown;
  execute?<T>(use: (member: NodeRedis) => T): Promise<T>;
  duplicate(overrides: object): NodeRedis;
  connect(): Promise<unknown>;
  destroy(): void;
  on(event: string, listener: (error: unknown) => void): NodeRedis;
  subscribe(channel: string, listener: (message: string) => void): Promise<unknown>;
  unsubscribe: NodeRedis['subscribe'];
  eval(script: string, options: { keys: string[]; arguments: string[] }): Promise<unknown>;
  evalSha: NodeRedis['eval'];
}

const PIPELINE = 64;
const ignore = (): void => undefined;
let digest: Promise<ArrayBuffer> | undefined;

/** node-redis 4 has no `destroy`. It can kill the process if it is closed while it connects. */
export const REDIS_CLIENT: Rule = [
  (it) => isObject(it) && !!it.eval && ('mGet' in it ? 'destroy' : 'status') in it,
  'a client of ioredis, or of node-redis 5 or later',
];

/** Given ioredis's arguments, node-redis runs a script with no keys and no error: they must be told apart. */
export function driverFor(client: RedisClient): RedisDriver {
  return 'mGet' in client ? nodeRedisDriver(client as never) : ioredisDriver(client as never);
}

function ioredisDriver(client: Ioredis): RedisDriver {
  return {
    maxInFlight: PIPELINE,
    isReady() {
      // A `lazyConnect` client connects at its first command, which fails if it has no offline queue.
      if (client.status === 'wait') client.connect().catch(ignore);
      return client.status === 'ready';
    },
    run: (script, isSha, keys, args) =>
      client[isSha ? 'evalsha' : 'eval'](script, keys.length, ...keys, ...args),
    async subscribe(channel, { hear, lost }, ended) {
      const lazy = { lazyConnect: true };
      const subscriber = client.isCluster ? client.duplicate([], lazy) : client.duplicate(lazy);
      subscriber.on('error', lost).on('close', lost);
      subscriber.on('message', (_, message) => hear(message));
      onAbort(ended, subscriber.disconnect.bind(subscriber));
      await subscriber.connect();
      return subscriber.subscribe(channel);
    },
  };
}

function nodeRedisDriver(client: NodeRedis): RedisDriver {
  return {
    maxInFlight: client.execute ? 1 : PIPELINE,
    // A pool has no `isReady`. Nor has a cluster of version 5, which is open before it knows its nodes.
    isReady: () => client.isReady ?? (client.isOpen && client.masters?.length !== 0),
    run: (script, isSha, keys, args) =>
      client[isSha ? 'evalSha' : 'eval'](script, { keys, arguments: args }),
    async subscribe(channel, { hear, lost }, ended) {
      // A Sentinel client opens a connection for subscriptions by itself, and moves it at a failover.
      if (client.getMasterNode) {
        onAbort(ended, () => void client.unsubscribe(channel, hear).catch(ignore));
        return client.subscribe(channel, hear);
      }
      const copy = (it: NodeRedis): NodeRedis => it.duplicate({ clientSideCache: undefined });
      const subscriber = client.execute ? await client.execute(copy) : copy(client);
      ended.throwIfAborted();
      // Destroyed while it dials, a client of version 5 keeps the socket, and the process, alive.
      let isDialing = !subscriber.masters;
      const destroyIfDue = (): void => {
        if (ended.aborted && !isDialing && subscriber.isOpen) subscriber.destroy();
      };
      const dialled = (): void => {
        isDialing = false;
        destroyIfDue();
      };
      subscriber.on('connect', dialled).on('error', dialled).on('error', lost);
      onAbort(ended, destroyIfDue);
      await subscriber.connect();
      return subscriber.subscribe(channel, hear);
    },
  };
}

/** Sends the script's SHA-1, and its text only to a server that does not have it yet. */
export async function runScript(to: RedisDriver, keys: string[], args: string[]): Promise<unknown> {
  const bytes = await (digest ??= crypto.subtle.digest('SHA-1', new TextEncoder().encode(SCRIPT)));
  const sha = Array.from(new Uint8Array(bytes), (it) => it.toString(16).padStart(2, '0')).join('');
  return to.run(sha, true, keys, args).catch((error: unknown) => {
    if (!String(error).includes('NOSCRIPT')) throw error;
    return to.run(SCRIPT, false, keys, args);
  });
}
