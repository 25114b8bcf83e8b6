import { createServer } from 'node:http';
import { ANSWER } from './dependency.mjs';

let served = 0;

const server = createServer({ keepAliveTimeout: 60_000 }, (_request, response) => {
  served++;
  response.setHeader('content-type', 'application/json').end(`${ANSWER}`);
});

server.listen(0, '127.0.0.1', () => process.send(`http://127.0.0.1:${server.address().port}/`));
process.on('message', (message) => (message === 'finish' ? process.exit(0) : process.send(served)));
process.on('disconnect', () => process.exit(1));
