import { createServer } from 'node:http';
import { ANSWER } from './dependency.mjs';

let served = 0;

const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
  served++;
  if (request.url === '/') response.setHeader('content-type', 'application/json').end(`${ANSWER}`);
  else stream(response, ...request.url.split('/').slice(1).map(Number));
});

/** Answers `/count/size`. Each chunk is written when the one before has left, so that none are joined here. */
async function stream(response, count, size) {
  const chunk = Buffer.alloc(size);
  for (let left = count; left > 0; left--) await new Promise((sent) => response.write(chunk, sent));
  response.end();
}

server.listen(0, '127.0.0.1', () => process.send(`http://127.0.0.1:${server.address().port}/`));
process.on('message', (message) => (message === 'finish' ? process.exit(0) : process.send(served)));
process.on('disconnect', () => process.exit(1));
