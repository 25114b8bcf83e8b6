import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import express from 'express';
import fastify from 'fastify';
import { Hono } from 'hono';
import Koa from 'koa';
import type { OriginCircuit } from 'ofetch-breaker';
import { rig } from '../../support/circuit-rig';

type Route = () => Promise<never>;

/** An app with one route and no error handler. */
const APPS: Record<string, (route: Route) => RequestListener | Promise<RequestListener>> = {
  Express: (route) => express().get('/', route),
  async Fastify(route) {
    const app = fastify().get('/', route);
    await app.ready();
    return app.routing;
  },
  Koa: (route) => Object.assign(new Koa(), { silent: true }).use(route).callback(),
  Hono: (route) =>
    getRequestListener(new Hono().get('/', route).fetch, { overrideGlobalObjects: false }),
};

async function answerOf(framework: string, circuit: OriginCircuit) {
  const server = createServer(await APPS[framework](() => circuit.execute(jest.fn<never, []>())));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const response = await fetch(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
    await response.text();
    return [response.status, response.headers.get('retry-after')];
  } finally {
    server.close().closeAllConnections();
  }
}

describe.each(Object.keys(APPS))('%s answers an uncaught refusal', (framework) => {
  it('with 503 and Retry-After', async () => {
    const { circuit } = rig();
    circuit.open(2500);
    expect(await answerOf(framework, circuit)).toEqual([503, '3']);
  });

  it('of an isolated circuit with 503 alone', async () => {
    const { circuit } = rig();
    circuit.isolate();
    expect(await answerOf(framework, circuit)).toEqual([503, null]);
  });
});
