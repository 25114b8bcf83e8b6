import { createRequire } from 'node:module';
import { join } from 'node:path';
import { describeFault } from '../redis/connection';
import { REDIS_CLIENT, type RedisClient } from '../redis/redis-driver';
import { delay } from '../support/abort';
import { unlessThrown } from '../support/values';

const CONNECT_TIMEOUT = 5000;

/** A client that does not reconnect, and the way to close it. */
interface ProjectClient {
  readonly client: RedisClient & { connect(): Promise<unknown>; get(key: string): unknown };
  readonly close: () => void;
}

/** From the working directory, since `npx` may have put this package somewhere else. */
const load = createRequire(join(process.cwd(), 'package.json'));

const MAKERS: Record<string, (url: string, onError: (it: unknown) => void) => ProjectClient> = {
  ioredis(url, onError) {
    const { Redis } = load('ioredis') as typeof import('ioredis');
    const client = new Redis(url, { lazyConnect: true, retryStrategy: () => null });
    return { client: client.on('error', onError), close: client.disconnect.bind(client) };
  },
  redis(url, onError) {
    const { createClient } = load('redis') as typeof import('redis');
    const client = createClient({ url, socket: { reconnectStrategy: false } }).on('error', onError);
    return { client, close: () => (client.isOpen ? client.destroy() : undefined) };
  },
};

/** Connects with the project's own ioredis or node-redis. On a cluster, to the node that has `key`. */
export async function connect(url: URL, key: string, mayMove = true): Promise<ProjectClient> {
  const installed = Object.keys(MAKERS).find((it) => unlessThrown(() => load.resolve(it)));
  if (!installed) throw new Error('Run this in a project that has ioredis or redis installed');
  // ioredis rejects with "Connection is closed", and gives the reason as an event.
  let reason: unknown;
  const opened = MAKERS[installed](url.href, (error) => (reason ??= error));
  const [accepts, allowed] = REDIS_CLIENT;
  const tooOld = `This project's ${installed} is too old: it takes ${allowed}`;
  if (!accepts(opened.client)) throw new Error(tooOld);
  const answering = opened.client.connect().then(() => opened.client.get(key));
  const timeUp = delay(CONNECT_TIMEOUT).then(() => Promise.reject({ code: 'ETIMEDOUT' }));
  await Promise.race([answering, timeUp]).catch((error: unknown) => (reason ??= error));
  // Also when only `SELECT` has failed, after which ioredis would go on in database 0.
  if (reason === undefined) return opened;

  opened.close();
  const moved = /^MOVED \d+ (.*):(\d+)$/.exec((reason as Partial<Error>).message ?? '');
  if (!moved || !mayMove)
    throw new Error(`Could not use Redis at ${url.host}. ${describeFault(reason)}`);
  const hostname = moved[1].includes(':') ? `[${moved[1]}]` : moved[1] || url.hostname;
  return connect(Object.assign(new URL(url), { hostname, port: moved[2] }), key, false);
}
