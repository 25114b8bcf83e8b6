import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';

/** Answers a request, or does not. */
export type Handler = (request: IncomingMessage, response: ServerResponse) => unknown;

/** A status to answer with, or a handler that answers (or does not) by itself. */
export type Reply = number | Handler;

/** Answers with a status, and by default with `{ status }` as JSON. */
export function answer(
  status: number,
  headers: OutgoingHttpHeaders = {},
  body = JSON.stringify({ status }),
): Handler {
  return (_, response) =>
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(body);
}

/** Runs a reply of either kind. */
export function respond(reply: Reply, request: IncomingMessage, response: ServerResponse) {
  return (typeof reply === 'number' ? answer(reply) : reply)(request, response);
}

/** One reply for each request. The last one repeats. */
export function inTurn(...replies: Reply[]): Handler {
  let turn = 0;
  return (request, response) =>
    respond(replies[Math.min(turn++, replies.length - 1)], request, response);
}

/** Answers with what it was sent. */
export const echo: Handler = (request, response) => {
  const { method, url, headers } = request;
  text(request).then(
    (body) => answer(200, {}, JSON.stringify({ method, url, headers, body }))(request, response),
    () => response.destroy(),
  );
};

/** Never answers. */
export const silence: Handler = () => undefined;

/** Resets the connection. */
export const reset: Handler = ({ socket }) => socket.resetAndDestroy();

/** Sends the headers and the start of the body, then nothing. */
export function stall(status = 200, type = 'application/json'): Handler {
  return (_, response) => response.writeHead(status, { 'content-type': type }).write('[1,');
}

/** Closes the connection with most of the promised body unsent. */
export function cutShort(status = 200, type = 'application/json'): Handler {
  return ({ socket }, response) =>
    response
      .writeHead(status, { 'content-type': type, 'content-length': 100 })
      .write('[1,', () => socket.end());
}
