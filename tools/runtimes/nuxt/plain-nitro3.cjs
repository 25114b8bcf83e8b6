const assert = require('node:assert/strict');
const { mkdir, writeFile } = require('node:fs/promises');
const { join } = require('node:path');
const { BuiltServer } = require('./server.cjs');
const { Upstream } = require('./upstream.cjs');

const CONFIG = `export default {
  serverDir: '.',
  modules: ['ofetch-breaker/nitro'],
  runtimeConfig: { circuitBreaker: { circuit: { threshold: 2, breakDuration: 600000 } } },
};`;

const ROUTE = `import { ofetch } from 'ofetch';
import { defineHandler, HTTPError } from 'nitro';
import { proxyRequest } from 'nitro/h3';

const url = process.env.UPSTREAM + '/?key=SECRET';
const own = (status) => () =>
  fetch(url).catch((cause) => Promise.reject(new HTTPError({ status, message: 'No stock', cause })));
const ways = {
  fetch: () => fetch(url),
  ofetch: () => ofetch(url),
  proxy: (event) => proxyRequest(event, url),
  own404: own(404),
  own503: own(503),
};
export default defineHandler((event) => ways[event.context.params.way](event));`;

const REFUSED = [503, true, 'Circuit breaker is open'];
/** For each way: the status, whether there is a Retry-After, and the message. */
const ANSWERS = {
  fetch: REFUSED,
  ofetch: REFUSED,
  proxy: REFUSED,
  // h3 copies the headers of an error's cause.
  own404: [404, true, 'No stock'],
  own503: [503, true, 'No stock'],
};

/** Builds a server with nothing of Nuxt or Nitro 2 in it, in a project that has Nitro 3. */
async function checkPlainNitro3(project) {
  await mkdir(join(project.dir, 'plain/routes'), { recursive: true });
  await writeFile(join(project.dir, 'plain/nitro.config.ts'), CONFIG);
  await writeFile(join(project.dir, 'plain/routes/[way].ts'), ROUTE);
  // Nitro 2 has a command of the same name.
  await project.run(project.node, 'node_modules/nitro/dist/cli/index.mjs', 'build', 'plain');
  await Upstream.during(async (upstream) => {
    const server = await BuiltServer.start(project, { UPSTREAM: upstream.origin }, 'plain/.output');
    try {
      upstream.reply = 500;
      for (let call = 0; call < 2; call++) assert.equal((await server.get('/fetch')).status, 500);
      const { log } = server;
      for (const [way, expected] of Object.entries(ANSWERS)) {
        const { status, headers, body } = await server.get(`/${way}`);
        assert.deepEqual([status, headers.has('retry-after'), JSON.parse(body).message], expected);
        assert.doesNotMatch(body, /SECRET/);
      }
      assert.deepEqual([server.log, upstream.hits], [log, 2]);
    } finally {
      await server.stop();
    }
  });
}

module.exports = { checkPlainNitro3 };
