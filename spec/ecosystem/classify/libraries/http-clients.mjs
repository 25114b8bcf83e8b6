import { closeSync, openSync } from 'node:fs';
import { createServer, get } from 'node:http';
import Boom from '@hapi/boom';
import { HttpException } from '@nestjs/common';
import axios from 'axios';
import { request as gaxios } from 'gaxios';
import got from 'got';
import { createError } from 'h3';
import { ofetch } from 'ofetch';
import superagent from 'superagent';
import * as undici from 'undici';
import { answering, cancelled, HOST, listen, resetting, silent, TYPED } from './servers.mjs';

const direct = axios.create({ proxy: false });
const once = got.extend({ retry: { limit: 0 } });
const google = (url, options) => gaxios({ url, noProxy: [HOST], ...options });
const nodeGet = (url, options = {}) =>
  new Promise((resolve, reject) => get(url, options, resolve).on('error', reject));

const CLIENTS = {
  fetch: (url, signal) => fetch(url, { signal }),
  ofetch: (url, signal) => ofetch(url, { signal, retry: 0 }),
  axios: (url, signal) => direct.get(url, { signal }),
  'axios, not throwing': (url, signal) => direct.get(url, { signal, validateStatus: null }),
  got: (url, signal) => once(url, { signal }),
  'got, not throwing': (url, signal) => once(url, { signal, throwHttpErrors: false }),
  gaxios: (url, signal) => google(url, { signal }),
  "undici's request": (url, signal) => undici.request(url, { signal }),
  'node:http': (url, signal) => nodeGet(url, { signal }),
};

/** Makes a call while the process has no file descriptor left. */
async function withNoDescriptors(call) {
  const held = [];
  try {
    for (;;) held.push(openSync(process.execPath));
  } catch {
    return await call();
  } finally {
    held.forEach((descriptor) => closeSync(descriptor));
  }
}

export default async function (check) {
  const [missing, unsupported, hung, reset] = await Promise.all([
    answering(404),
    answering(501),
    silent(),
    resetting(),
  ]);
  const busy = await answering(503, { 'retry-after': '30' });

  for (const [name, call] of Object.entries(CLIENTS)) {
    await check(`${name}: 404`, 'answer', () => call(`${missing}/${TYPED}`));
    await check(`${name}: 501`, 'answer', () => call(unsupported));
    await check(`${name}: 503`, 'failure for 30 s', () => call(`${busy}/${TYPED}`));
    await check(`${name}: a reset`, 'failure', () => call(`${reset}/${TYPED}`));
    await check(`${name}: AbortSignal.timeout`, 'timeout', () =>
      call(hung, AbortSignal.timeout(5)),
    );
    await check(`${name}: an abort`, 'cancellation', () => cancelled(call));
  }

  await check('superagent: 404', 'answer', () => superagent(missing));
  await check('superagent: 503', 'failure for 30 s', () => superagent(busy));
  await check('superagent: abort()', 'cancellation', () =>
    cancelled((url, signal) => {
      const request = superagent(url);
      signal.onabort = () => void request.abort();
      return request;
    }),
  );

  await check('superagent: its timeout', 'timeout', () => superagent(hung).timeout(5));
  await check('axios: its timeout', 'timeout', () => direct.get(hung, { timeout: 5 }));
  await check('axios on fetch: its timeout', 'timeout', () =>
    direct.get(hung, { timeout: 5, adapter: 'fetch' }),
  );
  await check('got: its timeout', 'timeout', () => once(hung, { timeout: { request: 5 } }));
  await check('gaxios: its timeout', 'timeout', () => google(hung, { timeout: 5 }));
  await check('ofetch: its timeout', 'timeout', () => ofetch(hung, { timeout: 5, retry: 0 }));
  await check('undici: headersTimeout', 'timeout', () =>
    undici.request(hung, { headersTimeout: 5 }),
  );

  const [unchanged, moved] = [await answering(304), await answering(302, { location: missing })];
  await check('axios: a thrown 304', 'answer', () => direct.get(unchanged));
  await check('axios: a thrown 302', 'answer', () => direct.get(moved, { maxRedirects: 0 }));
  const toReset = await answering(302, { location: reset });
  const toHung = await answering(302, { location: hung });
  await check('got: a reset after a redirect', 'failure', () => once(toReset));
  await check('got: a timeout after a redirect', 'timeout', () =>
    once(toHung, { timeout: { request: 50 } }),
  );
  await check('superagent: a reset after a redirect', 'failure', () => superagent(toReset));
  const cutShort = await answering(200, { 'content-length': 999, connection: 'close' });
  await check('axios: a 200 that is cut short', 'failure', () => direct.get(cutShort));
  await check('got: a 200 that is cut short', 'failure', () => once(cutShort));

  const proxy = createServer().on('connect', (_, socket) =>
    socket.end('HTTP/1.1 503 Busy\r\n\r\n'),
  );
  const dispatcher = new undici.ProxyAgent(`http://${HOST}:${await listen(proxy)}`);
  const secure = missing.replace('http', 'https');
  await check('fetch: a proxy refuses CONNECT', 'failure', () =>
    undici.fetch(secure, { dispatcher }),
  );
  await check('undici: a proxy refuses CONNECT', 'failure', () =>
    undici.request(secure, { dispatcher }),
  );

  await check('fetch: a bad URL', 'never asked', () => fetch(TYPED));
  await check('axios: a bad URL', 'never asked', () => direct.get(TYPED));
  await check('node:http: a bad URL', 'never asked', () => nodeGet(TYPED));
  await check('node:http: a bad header', 'never asked', () =>
    nodeGet(hung, { headers: { a: '\n' } }),
  );
  const astray = await answering(302, { location: 'http://[' });
  await check('fetch: a redirect to a bad URL', 'failure', () => fetch(astray));
  await check('axios: a redirect to a bad URL', 'failure', () => direct.get(astray));

  const unvisited = await answering(200);
  await check('fetch: EMFILE', 'local fault', () => withNoDescriptors(() => fetch(unvisited)));
  await check('axios: EMFILE', 'local fault', () => withNoDescriptors(() => direct.get(unvisited)));

  await check('Boom: 404', 'answer', () => Promise.reject(Boom.notFound(TYPED)));
  await check('Boom: 503', 'failure', () => Promise.reject(Boom.serverUnavailable(TYPED)));
  await check('Nest: 404', 'answer', () => Promise.reject(new HttpException(TYPED, 404)));
  await check('Nest: 503', 'failure', () => Promise.reject(new HttpException(TYPED, 503)));
  await check('h3: 404', 'answer', () => Promise.reject(createError({ statusCode: 404 })));
}
