import { once } from 'node:events';
import { createServer } from 'node:http';

export const HOST = '127.0.0.1';

/** Stands for what a user typed. It is in each failing call, and must be in no description. */
export const TYPED = 'ann_secret';

/** Starts a server on a free loopback port, and returns that port. */
export async function listen(server) {
  await once(server.listen(0, HOST), 'listening');
  return server.address().port;
}

/** The URL of an HTTP server that runs until the process ends. */
export async function serve(handler) {
  return `http://${HOST}:${await listen(createServer(handler))}`;
}

/** The URL of a server that gives every request one answer. */
export function answering(status, headers = {}, body = `{"message":"${TYPED}"}`) {
  return serve((request, response) => {
    request.resume();
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(body);
  });
}

/** The URL of a server that never answers. */
export const silent = () => serve(() => {});

/** The URL of a server that resets each connection. */
export const resetting = () => serve(({ socket }) => socket.resetAndDestroy());

/** Makes a call to a silent server, and aborts its signal once the request has arrived. */
export async function cancelled(call) {
  const controller = new AbortController();
  return call(await serve(() => controller.abort()), controller.signal);
}
