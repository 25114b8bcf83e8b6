const { EventEmitter, once } = require('node:events');
const { createServer } = require('node:http');
const { connect } = require('node:net');

const HOST = '127.0.0.1';

/** A server whose paths name the way that it answers. */
async function startServer() {
  let hits = 0;
  const arrived = new Set();
  const arrivals = new EventEmitter();
  const routes = {
    '': (response) => response.setHeader('content-type', 'text/html').end('<!doctype html>'),
    status(response, status) {
      hits++;
      response.writeHead(Number(status)).end(`{"status":${status}}`);
    },
    hits(response) {
      response.end(String(hits));
      hits = 0;
    },
    silence(_response, id = 'unnamed') {
      arrived.add(id);
      arrivals.emit(id);
    },
    async arrival(response, id) {
      if (!arrived.has(id)) await once(arrivals, id);
      response.end();
    },
    // Small, since Bun forwards a length only if the whole body has already arrived.
    sized: (response) => response.end(JSON.stringify('x'.repeat(2000))),
    length(response) {
      const { req: request } = response;
      request.resume().on('end', () => response.end(request.headers['content-length'] ?? 'null'));
    },
    reset: (response) => response.socket.resetAndDestroy(),
    'endless-body': (response) => response.write('['),
    'short-body': (response) =>
      response.setHeader('content-length', 100).write('[', () => response.socket.end()),
  };

  const server = createServer((request, response) => {
    const [, route, argument] = request.url.split('/');
    response.setHeader('content-type', 'application/json');
    response.setHeader('access-control-allow-origin', '*');
    response.setHeader('cache-control', 'no-store');
    if (Object.hasOwn(routes, route)) routes[route](response, argument);
    else response.writeHead(404).end();
  });
  await once(server.listen(0, HOST), 'listening');
  return server;
}

/** Calls `use` with the origins that the job needs, and stops their servers when it has ended. */
async function withJobServers(use) {
  const servers = [await startServer(), await startServer()];
  const ports = servers.map((server) => server.address().port);
  // The near end of a connection holds a port that refuses others, and that no program can take.
  const holder = connect({ host: HOST, port: ports[0], localAddress: HOST, allowHalfOpen: true });
  await once(holder, 'connect');
  const [main, other, refusing] = [...ports, holder.localPort].map((n) => `http://${HOST}:${n}`);
  try {
    return await use({ main, other, refusing });
  } finally {
    holder.destroy();
    for (const server of servers) server.close().closeAllConnections();
  }
}

module.exports = { withJobServers };
