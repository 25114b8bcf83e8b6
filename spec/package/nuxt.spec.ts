import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { CHECKS, runCheck } from '../../tools/runtimes/nuxt/checks.cjs';
import { NuxtProject } from '../../tools/runtimes/nuxt/project.cjs';
import { BuiltServer } from '../../tools/runtimes/nuxt/server.cjs';
import { Upstream } from '../../tools/runtimes/nuxt/upstream.cjs';
import { RedisServer } from '../redis/support/redis-server.cjs';
import { until } from '../redis/support/until.cjs';
import { inWorkspace, tarball } from './support/workspace';

let project: NuxtProject;
const running: { stop(): Promise<unknown> }[] = [];

beforeAll(async () => {
  project = new NuxtProject(await mkdtemp(inWorkspace('nuxt-')));
  await project.buildApp(3, tarball());
});

afterEach(() => Promise.all(running.splice(0).map((process) => process.stop())));

async function start(env: Record<string, string>, output?: string) {
  const server = await BuiltServer.start(project, env, output);
  running.push(server);
  return server;
}

async function write(files: Record<string, string>) {
  for (const [file, text] of Object.entries(files)) {
    await mkdir(dirname(join(project.dir, file)), { recursive: true });
    await writeFile(join(project.dir, file), text);
  }
}

async function statusesOf(server: BuiltServer, path: string, calls: number) {
  const statuses: number[] = [];
  while (statuses.length < calls) statuses.push((await server.get(path)).status);
  return statuses;
}

describe('an app on Nuxt 3, type-checked and built for production', () => {
  it.each(Object.entries(CHECKS))('%s', (_name, check) => runCheck(project, check));

  it.each([
    ['CIRCUIT_THRESHOLD', '1', [500, 503, 503, 503, 503]],
    ['CIRCUIT_OBSERVE_ONLY', 'true', [500, 500, 500, 500, 500]],
    ['ENABLED', 'false', [500, 500, 500, 500, 500]],
  ])('obeys NUXT_CIRCUIT_BREAKER_%s=%s', (name, value, statuses) =>
    Upstream.during(async (upstream) => {
      upstream.reply = 500;
      const server = await start({ [`NUXT_CIRCUIT_BREAKER_${name}`]: value });
      expect(await statusesOf(server, `/api/call/fetch?port=${upstream.port}`, 5)).toEqual(
        statuses,
      );
    }),
  );

  it('does not start on a bad value in the environment', async () => {
    await expect(start({ NUXT_CIRCUIT_BREAKER_CIRCUIT_BREAK_DURATION: '5s' })).rejects.toThrow(
      /breakDuration must be .*, got "5s"/,
    );
  });

  it("reaches its own routes under a base URL that is set at run time, as the example's page does", () =>
    Upstream.during(async (upstream) => {
      const server = await start({
        NUXT_APP_BASE_URL: '/shop/',
        NUXT_INVENTORY_URL: upstream.origin,
      });
      expect(server.url).toMatch(/\/shop$/);
      expect((await server.get('/')).body).toContain('7 in stock');
      upstream.reply = 500;
      await statusesOf(server, '/api/stock', 3);
      expect((await server.get('/')).body).toContain('Stock is unknown for now (503)');
    }));

  it('shares its circuits with another server through Redis', async () => {
    const redis = await RedisServer.start();
    running.push(redis);
    const env = { NUXT_REDIS_PORT: `${redis.port}` };
    const [first, second] = [await start(env), await start(env)];
    await Upstream.during(async (upstream) => {
      const path = `/api/call/fetch?port=${upstream.port}`;
      for (const server of [first, second])
        expect(await statusesOf(server, path, 1)).toEqual([200]);
      await first.get('/api/control/isolate');
      await until(() => second.log.includes(`Circuit "${upstream.origin}" isolated`));
      expect([await statusesOf(second, path, 1), upstream.hits]).toEqual([[503], 2]);
    });
  });
});

it('stops a Nuxt build with every problem of the options', async () => {
  await write({
    'bad/nuxt.config.ts': `export default {
      modules: ['ofetch-breaker/nuxt'],
      circuitBreaker: { threshold: 3, circuit: { breakDuration: -1, onOpened() {} } },
      runtimeConfig: { circuitBreaker: { enabled: 'no' } },
      devtools: { enabled: false },
      telemetry: false,
    };`,
  });
  await expect(project.bin('nuxt', 'build', 'bad')).rejects.toThrow(
    /"threshold" is not an option.*breakDuration must be.*onOpened must be.*addCircuitOptions.*enabled must be/s,
  );
});

it("protects a plain Nitro server, and leaves the answer to that app's error handler", async () => {
  await write({
    'plain/nitro.config.ts': `export default {
      modules: ['ofetch-breaker/nitro'],
      runtimeConfig: { circuitBreaker: { circuit: { threshold: 2 } }, upstream: '' },
      errorHandler: '~/error',
      compatibilityDate: '2025-07-15',
    };`,
    'plain/error.ts':
      'export default (error, event) => send(event, `Own handler: ${error.message}`);',
    'plain/routes/index.ts':
      'export default eventHandler((event) => event.$fetch(useRuntimeConfig().upstream));',
  });
  await project.bin('nitro', 'build', 'plain');
  await Upstream.during(async (upstream) => {
    const env = {
      NITRO_UPSTREAM: upstream.origin,
      NITRO_CIRCUIT_BREAKER_CIRCUIT_BREAK_DURATION: '600000',
    };
    const server = await start(env, 'plain/.output');
    upstream.reply = 500;
    expect(await statusesOf(server, '/', 2)).toEqual([500, 500]);
    const { status, headers, body } = await server.get('/');
    expect([status, body]).toEqual([503, 'Own handler: Circuit breaker is open']);
    expect(Number(headers.get('retry-after'))).toBeGreaterThan(500);
  });
});
