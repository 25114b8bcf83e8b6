import { hasRedis, RedisServer } from '../redis/support/redis-server.cjs';
import { install } from './support/install';

(hasRedis() ? describe : describe.skip)('the installed command', () => {
  it.each(['ioredis', 'redis'])('isolates, lists and closes with %s', async (client) => {
    const consumer = await install([client]);
    const redis = await RedisServer.start();
    const ask = (...args: string[]) =>
      consumer.bin('ofetch-breaker', ...args, '--redis', `redis://127.0.0.1:${redis.port}`);
    try {
      expect(await ask('isolate', 'db')).toContain('"db" is isolated');
      expect(await ask('status')).toMatch(/^db +isolated /m);
      await ask('close', 'db');
      expect(await ask('status', '--json')).toBe('[]\n');
    } finally {
      await redis.stop();
    }
  });
});
