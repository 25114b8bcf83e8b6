import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { TestServer } from '../../support/test-server';

const run = promisify(execFile);
const dir = mkdtempSync(join(tmpdir(), 'tls-'));
const pem = join(dir, 'loopback.pem');

beforeAll(() => {
  const flags =
    'req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  return run('openssl', [...flags.split(' '), '-keyout', pem, '-out', pem]);
});

afterAll(() => rmSync(dir, { recursive: true }));

async function runApp(args: string[], variables = {}, flag = '--import') {
  const env = {
    NODE_EXTRA_CA_CERTS: pem,
    CIRCUIT_BREAKER_CIRCUIT_THRESHOLD: '2',
    CIRCUIT_BREAKER_CIRCUIT_BREAK_DURATION: '600000',
    ...variables,
  };
  const command = [flag, 'ofetch-breaker/register', 'app.mjs', ...args];
  const { stdout, stderr } = await run(process.execPath, command, {
    cwd: __dirname,
    env,
    timeout: 100_000,
  });
  return { seen: JSON.parse(stdout), stderr };
}

const all = (names: string[], value: unknown) =>
  Object.fromEntries(names.map((name) => [name, value]));

const STOPPED = { isRefused: true, sent: 3, verdicts: 'success,failure,failure' };

jest.setTimeout(120_000);

describe('ofetch-breaker/register', () => {
  it.each([
    ['http', '--import'],
    ['https', '--require'],
  ])('stops every client in an outage over %s, loaded by %s', async (protocol, flag) => {
    const clients = [
      'axios',
      'got',
      'ky',
      'superagent',
      'undici.request',
      'the AWS SDK',
      'Stripe',
      'OpenAI',
    ];
    const { seen, stderr } = await runApp(['clients', protocol], {}, flag);
    expect(seen).toEqual(all(clients, STOPPED));
    expect(stderr.match(/^Circuit ".*" opened for 600 s/gm)).toHaveLength(clients.length);
  });

  it('counts for the origin behind a proxy, and opens no tunnel for a refusal', async () => {
    const { results, tunnels, proxyHasCircuit } = (await runApp(['proxies'])).seen;
    expect(Object.values(results)).toEqual([STOPPED, STOPPED, STOPPED]);
    expect([tunnels, proxyHasCircuit]).toEqual([9, false]);
  });

  it("takes a client's own timeout for a failure, unless that is a bare abort", async () => {
    expect((await runApp(['timeouts'])).seen).toEqual({
      ...all(['axios', 'got', 'Stripe'], 'failure'),
      ...all(['superagent', 'ky'], 'success'),
    });
  });

  it('counts a fetch and its redirect once', async () => {
    expect((await runApp(['redirects'])).seen).toEqual({ fetch: 'success', $fetch: 'success' });
  });

  it.each(['msw', 'nock'])('lets %s answer, and counts once what it passes on', async (mock) => {
    const expected = all(['fetch', 'axios', '$fetch'], { body: 'mocked', passedOn: 'failure' });
    expect((await runApp([mock])).seen).toEqual(expected);
  });

  it("leaves OpenTelemetry's spans and their context as they are", async () => {
    const expected = all(['fetch', 'axios'], { counted: 'success', spans: 1, isPropagated: true });
    expect((await runApp(['otel'])).seen).toEqual(expected);
  });

  it("lets the app's own undici make the global dispatcher, and guards that", async () => {
    const script = `
      const { Agent, getGlobalDispatcher, request } = require('undici');
      const { defaultRegistry } = require('ofetch-breaker');
      defaultRegistry.circuit('http://127.0.0.1:' + process.env.PORT).isolate();
      setImmediate(() => request('http://127.0.0.1:' + process.env.PORT).catch(({ code }) => {
        console.log(getGlobalDispatcher() instanceof Agent, code);
      }));`;
    const env = { PORT: new URL((await TestServer.start()).url).port };
    const args = ['--import', 'ofetch-breaker/register', '--eval', script];
    const { stdout } = await run(process.execPath, args, { cwd: __dirname, env });
    expect(stdout).toBe('true ERR_CIRCUIT_ISOLATED\n');
  });

  it('stops the process at a bad variable', async () => {
    await expect(runApp(['redirects'], { CIRCUIT_BREAKER_CIRCUIT_TRESHOLD: '3' })).rejects.toThrow(
      '"treshold" is not an option',
    );
  });
});
