// Plays another team's service. Stop it for an outage, and start it again for the recovery.
import { createServer } from 'node:http';

createServer((_, response) => {
  response.setHeader('content-type', 'application/json').end('{ "inStock": 7 }');
}).listen(4000, '127.0.0.1', () => console.log('The inventory is up. Stop it with Ctrl+C.'));
