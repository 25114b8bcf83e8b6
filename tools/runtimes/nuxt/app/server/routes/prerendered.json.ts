import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { upstream } from '../../upstream';

/** Calls an upstream that fails more often than the threshold allows, and gives each status. */
export default defineEventHandler(async () => {
  const server = createServer((_, response) => response.writeHead(500).end());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = upstream((server.address() as AddressInfo).port);
  const statuses: unknown[] = [];
  for (let i = 0; i < 6; i++) statuses.push(await $fetch(url).catch((error) => error.statusCode));
  server.close().closeAllConnections();
  return statuses;
});
