import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';

async function listen(server, protocol) {
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `${protocol}://127.0.0.1:${server.address().port}`;
}

/** Answers with its `status` if it has one, and redirects `/moved`. The key and certificate are in one file. */
export async function startOrigin(protocol = 'http') {
  const origin = { status: 200, requests: [] };
  const answer = (request, response) => {
    origin.requests.push(request);
    if (request.url === '/moved') response.writeHead(302, { location: '/' }).end();
    else if (origin.status)
      response.writeHead(origin.status, { 'content-type': 'application/json' }).end('{}');
  };
  const pem = readFileSync(process.env.NODE_EXTRA_CA_CERTS);
  const server = { http, https }[protocol].createServer({ key: pem, cert: pem }, answer);
  return Object.assign(origin, { url: await listen(server, protocol) });
}

/** Tunnels to ports on loopback. */
export async function startProxy() {
  const proxy = { tunnels: 0 };
  const server = http.createServer().on('connect', ({ url }, socket) => {
    proxy.tunnels++;
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(url.split(':')[1], '127.0.0.1'), socket, () => {});
  });
  return Object.assign(proxy, { url: await listen(server, 'http') });
}
