// An HTTP server whose requests queue for workers. Its settings come as JSON, and later as messages:
//
//   work, workers   the milliseconds that a request takes, and how many are served at once
//   hung            requests under this path get no answer until it changes
//   lifetime        answers are cached for this long, and work whose caller has left is dropped
//   warm            the paths that are in the cache from the start
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

const settings = { workers: Infinity, warm: [], ...JSON.parse(process.argv[2]) };
const queue = [];
const held = [];
let busy = 0;

/** When each path's entry expires. As in a cache that has long been in use, their ages differ. */
const expiries = new Map(
  settings.warm.map((path, index, { length }) => [
    path,
    performance.now() + (settings.lifetime * (index + 1)) / length,
  ]),
);

async function workThroughQueue() {
  busy++;
  for (let response; (response = queue.shift());) {
    if (settings.lifetime && response.destroyed) continue;
    await sleep(settings.work);
    if (settings.lifetime && !response.destroyed) {
      expiries.set(response.req.url, performance.now() + settings.lifetime);
    }
    response.end('ok');
  }
  busy--;
}

const server = createServer({ keepAliveTimeout: 60_000 }, ({ url }, response) => {
  if (settings.hung && url.startsWith(settings.hung)) held.push(response);
  else if (expiries.get(url) > performance.now()) response.end('ok');
  else {
    queue.push(response);
    if (busy < settings.workers) workThroughQueue();
  }
});

// While the process is frozen, every new connection waits in the backlog.
const { host, port } = settings;
server.listen({ host, port, backlog: 4096 }, () => process.send('ready'));
process.on('message', (changes) => {
  Object.assign(settings, changes);
  for (const response of held.splice(0)) response.end('ok');
});
process.on('disconnect', () => process.exit());
