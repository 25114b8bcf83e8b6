import { Redis } from 'ioredis';
import { Redis as Redis5 } from 'ioredis-5';
import { createClient } from 'redis';
import { createClient as createClient5 } from 'redis-5';
import { RedisServer } from '../../../redis/support/redis-server.cjs';
import { HOST, TYPED } from './servers.mjs';

const ioredis = (Client) => (port) => {
  const client = new Client(port, HOST).on('error', () => {});
  return (...command) => client.call(...command);
};

const nodeRedis = (create) => async (port) => {
  const client = await create({ socket: { host: HOST, port } })
    .on('error', () => {})
    .connect();
  return (...command) => client.sendCommand(command);
};

const CLIENTS = {
  'ioredis 6': ioredis(Redis),
  'ioredis 5': ioredis(Redis5),
  'node-redis 6': nodeRedis(createClient),
  'node-redis 5': nodeRedis(createClient5),
};

export default async function (check) {
  const server = await RedisServer.start();
  const unformed = await RedisServer.start({ clustered: true });
  try {
    await server.send('SET', 'text', TYPED);
    for (const [name, connect] of Object.entries(CLIENTS)) {
      const send = await connect(server.port);
      await check(`${name}: WRONGTYPE`, 'answer', () => send('LPUSH', 'text', TYPED));
      await check(`${name}: not a number`, 'answer', () => send('INCR', 'text'));
      await check(`${name}: NOSCRIPT`, 'answer', () => send('EVALSHA', '0'.repeat(40), '0'));
      await check(`${name}: an unknown command`, 'answer', () => send(TYPED));

      for (const [reply, setting] of [
        ['OOM', 'maxmemory'],
        ['NOREPLICAS', 'min-replicas-to-write'],
      ]) {
        await server.send('CONFIG', 'SET', setting, 1);
        await check(`${name}: ${reply}`, 'failure', () => send('SET', 'key', TYPED));
        await server.send('CONFIG', 'SET', setting, 0);
      }
      await server.send('REPLICAOF', HOST, unformed.port);
      await check(`${name}: READONLY`, 'failure', () => send('SET', 'key', TYPED));
      await server.send('REPLICAOF', 'NO', 'ONE');
      await server.send('SET', 'text', TYPED);

      const sendToCluster = await connect(unformed.port);
      await check(`${name}: CLUSTERDOWN`, 'failure', () => sendToCluster('GET', TYPED));
      for (const reply of [
        'LOADING',
        'BUSY',
        'MISCONF',
        'NOAUTH',
        'ERR max number of clients reached',
      ]) {
        await check(`${name}: ${reply}`, 'failure', () =>
          send('EVAL', `return { err = '${reply} ${TYPED}' }`, '0'),
        );
      }
    }
    for (const [name, Client] of Object.entries({ 'ioredis 6': Redis, 'ioredis 5': Redis5 })) {
      const client = new Client(server.port, HOST).on('error', () => {});
      for (const batch of ['pipeline', 'multi']) {
        const write = () => client[batch]().get('text').incr('text').set('key', TYPED).exec();
        await check(`${name}: ${batch} with a bad command`, 'answer', write);
        await server.send('CONFIG', 'SET', 'maxmemory', 1);
        await check(`${name}: ${batch} with no memory`, 'failure', write);
        await server.send('CONFIG', 'SET', 'maxmemory', 0);
      }
      await check(`${name}: multi with a typo`, 'answer', () => client.multi().call(TYPED).exec());
      await check(`${name}: WRONGPASS`, 'failure', () => client.auth(TYPED, TYPED));
      client.disconnect();
      await check(`${name}: pipeline with no connection`, 'failure', () =>
        client.pipeline().get('text').exec(),
      );
    }
    await check('ioredis: commandTimeout', 'timeout', () =>
      new Redis(server.port, HOST, { commandTimeout: 50 })
        .on('error', () => {})
        .blpop('nothing', 0),
    );
  } finally {
    await Promise.all([server.stop(), unformed.stop()]);
  }
}
