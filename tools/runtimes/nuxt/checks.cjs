// What must hold of the built app in app/, on every version of Nuxt.
const assert = require('node:assert/strict');
const { readdirSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { until } = require('../../../spec/redis/support/until.cjs');
const { BuiltServer } = require('./server.cjs');
const { Upstream } = require('./upstream.cjs');

/** From the example's nuxt.config. */
const THRESHOLD = 3;
/** An option that no nuxt.config names. */
const BREAK = 7000;
const ENV = { NUXT_CIRCUIT_BREAKER_CIRCUIT_BREAK_DURATION: `${BREAK}` };

/** For each way of calling, a path that leaves its errors uncaught. The upstream's port ends it. */
const WAYS = {
  $fetch: '/api/call/fetch?port=',
  'event.$fetch': '/api/call/event?port=',
  useFetch: '/useFetch?rethrow&port=',
  useAsyncData: '/useAsyncData?rethrow&port=',
  proxyRequest: '/api/call/proxy?port=',
  useRequestFetch: '/useRequestFetch?rethrow&port=',
  '$fetch in a page': '/bare?port=',
  '$fetch.create()': '/api/call/created?port=',
  'the global fetch': '/api/call/global?port=',
  "the library's $fetch": '/api/call/library?port=',
  'a decorated method': '/api/call/method?port=',
};

const same = (actual, expected) => assert.equal(JSON.stringify(actual), JSON.stringify(expected));
const advance = (server, ms) => server.get(`/api/control/advance?ms=${ms}`);
const circuitOf = async (server, { origin }) =>
  (await server.json('/api/control/circuits'))[origin];

async function trip(server, upstream, path = WAYS.$fetch) {
  upstream.reply = 500;
  for (let call = 0; call < THRESHOLD; call++) {
    const hits = upstream.hits;
    await server.get(path + upstream.port);
    assert.ok(upstream.hits > hits, `call ${call + 1} was not sent`);
  }
}

/** Makes a call that must be refused once and quietly, with nothing shown of the upstream. */
async function refused(server, upstream, path) {
  const [hits, log, before] = [upstream.hits, server.log, await circuitOf(server, upstream)];
  const answer = await server.get(path + upstream.port);
  assert.equal(upstream.hits, hits);
  assert.equal(server.log.slice(log.length), '');
  assert.equal((await circuitOf(server, upstream)).totals.refused, before.totals.refused + 1);
  assert.doesNotMatch(answer.body + [...answer.headers], RegExp(`SECRET|:${upstream.port}\\b`));
  return answer;
}

async function answers503(server, upstream, path, seconds = BREAK / 1000) {
  const { status, headers, body } = await refused(server, upstream, path);
  same([status, headers.get('retry-after')], [503, `${seconds}`]);
  const ownPage = path.startsWith('/api') ? '' : 'Own error page: 503 ';
  assert.match(body, RegExp(`${ownPage}Circuit breaker is open`));
}

async function recovers(server, upstream, path) {
  upstream.reply = 200;
  await advance(server, BREAK);
  const { status, body } = await server.get(path + upstream.port);
  same([status, body.includes('inStock')], [200, true]);
  const lines = server.log
    .split('\n')
    .filter((it) => it.startsWith(`Circuit "${upstream.origin}"`));
  same(
    lines.map((line) => line.split(' ')[2]),
    ['opened', 'closed'],
  );
}

const outage = (path) => async (server, upstream) => {
  await trip(server, upstream, path);
  await answers503(server, upstream, path);
  await recovers(server, upstream, path);
};

/** With no timeout anywhere: one call a second goes unanswered, until the circuit stops them. */
const hang = (path) => async (server, upstream) => {
  // A circuit learns the usual latency from a few answers.
  for (let call = 0; call < 5; call++) {
    assert.equal((await server.get(path + upstream.port)).status, 200);
  }
  upstream.reply = 'hang';
  for (let second = 0; ; second++) {
    assert.ok(second < 30, 'the hang went unnoticed');
    const arrival = upstream.nextRequest().then(() => undefined);
    const answer = await Promise.race([arrival, server.get(path + upstream.port)]);
    if (answer) break;
    await advance(server, 1000);
  }
  await answers503(server, upstream, path);
  await recovers(server, upstream, path);
};

const rendersWithError = (path) => async (server, upstream) => {
  await trip(server, upstream);
  const { status, body } = await refused(server, upstream, path);
  same([status, body.includes('Rendered with error 503')], [200, true]);
};

function filesWith(text, ...folder) {
  const dir = join(...folder);
  const code = readdirSync(dir, { recursive: true }).filter((file) => /\.[cm]?js$/.test(file));
  assert.ok(code.length > 0, `no code in ${dir}`);
  const isFile = (file) => !file.includes('node_modules') || file.includes('ofetch-breaker');
  return code.filter((it) => isFile(it) && readFileSync(join(dir, it), 'utf8').includes(text));
}

/** Each check gets a new server, a new upstream, and the project. */
const CHECKS = {
  ...Object.fromEntries(
    Object.entries(WAYS).flatMap(([way, path]) => [
      [`sees an outage and the recovery through ${way}`, outage(path)],
      [`sees a hang and the recovery through ${way}`, hang(path)],
    ]),
  ),
  'sees an outage and the recovery through a cached route': outage('/api/cached?port='),
  'renders a page whose useFetch is refused': rendersWithError('/useFetch?port='),
  'renders a page whose useAsyncData is refused': rendersWithError('/useAsyncData?port='),
  'renders a page whose own route is refused': rendersWithError('/ownRoute?port='),

  async 'guards a proxy route rule'(_server, upstream, project) {
    const rules = JSON.stringify({ '/api/ruled': { proxy: { to: upstream.origin } } });
    const server = await BuiltServer.start(project, { ...ENV, NUXT_NITRO_ROUTE_RULES: rules });
    await outage('/api/ruled?port=')(server, upstream).finally(() => server.stop());
  },

  async 'does not retry a refusal, or wait to'(server, upstream) {
    await trip(server, upstream);
    await answers503(server, upstream, '/api/call/patient?port=');
  },

  async 'takes `fallback` and `circuit` on a call'(server, upstream) {
    await trip(server, upstream);
    same((await refused(server, upstream, '/api/call/spared?port=')).body, 'spared');
    upstream.reply = 200;
    same((await server.get(`/api/call/bypassed?port=${upstream.port}`)).status, 200);
  },

  async "serves a cached route's stale answer, and logs no refused refresh"(server, upstream) {
    const path = `/api/cached?port=${upstream.port}`;
    same((await server.get(path)).status, 200);
    await trip(server, upstream);
    const { log } = server;
    // Nitro's cache goes by the real clock, and keeps an answer fresh for a second.
    await until(async () => {
      same((await server.get(path)).status, 200);
      return (await circuitOf(server, upstream)).totals.refused > 1;
    });
    same(server.log, log);
  },

  async "hands a refusal on through the app's own routes"(server, upstream) {
    await trip(server, upstream);
    await answers503(server, upstream, '/api/call/ownRoute?port=');
    await answers503(server, upstream, '/ownRoute?rethrow&port=');
  },

  async "leaves calls to the app's own routes without a circuit"(server) {
    const answer = await server.json('/api/calls-own', { cookie: 'user=1' });
    same(answer, { failures: Array(10).fill('own'), plain: {}, bound: { cookie: 'user=1' } });
    same(await server.json('/api/control/circuits'), {});
  },

  async "takes runtime config over the module's options"(server, upstream) {
    upstream.headers = { 'retry-after': '50' };
    upstream.reply = 503;
    for (let call = 0; call < THRESHOLD; call++) await server.get(WAYS.$fetch + upstream.port);
    await answers503(server, upstream, WAYS.$fetch, 20);
  },

  async 'reports its circuits to OpenTelemetry'(server, upstream) {
    await trip(server, upstream);
    assert.ok((await server.get('/api/control/metrics')).body.includes(upstream.origin));
  },

  'refuses nothing while it prerenders'(_server, _upstream, { dir }) {
    const page = readFileSync(join(dir, '.output/public/prerendered.json'), 'utf8');
    same(JSON.parse(page), Array(6).fill(500));
  },

  async 'sends the browser nothing of the library or its options'(server, upstream, { dir }) {
    for (const text of ['ofetch-breaker', 'Circuit', 'circuitBreaker']) {
      same(filesWith(text, dir, '.output/public'), []);
    }
    assert.doesNotMatch(
      (await server.get(`/useFetch?port=${upstream.port}`)).body,
      /circuitBreaker/,
    );
  },

  'has one copy of the library in the server'(_server, _upstream, { dir }) {
    assert.equal(filesWith('Circuit breaker is open', dir, '.output/server').length, 1);
  },
};

async function runCheck(project, check) {
  const server = await BuiltServer.start(project, ENV);
  try {
    await Upstream.during((upstream) => check(server, upstream, project));
  } finally {
    await server.stop();
  }
}

module.exports = { CHECKS, runCheck };
