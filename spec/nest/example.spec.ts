import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { EXAMPLE, ExampleApp } from './support/example-app';

const ORDER = { id: 1, inStock: 12, shipping: { carrier: 'express', price: 4.5 } };
const QUOTE = 'OrdersService.quote';

describe('the orders example', () => {
  let app: ExampleApp;
  const order = () => app.request('/orders/1');
  const upstream = async (name: string, action: string) =>
    (await app.request(`/upstreams/${name}/${action}`, 'POST')).body;
  const health = async () => {
    const { status, body } = await app.request('/health');
    const { circuits } = body.details.upstreams;
    return { status, ...Object.fromEntries(circuits.map(({ name, ...rest }) => [name, rest])) };
  };

  beforeAll(async () => {
    app = await ExampleApp.start();
  }, 120_000);
  afterAll(() => app?.stop());

  it('answers 503 while inventory is broken, shows that in health, metrics and log, and recovers', async () => {
    const closed = { state: 'closed', retryAfter: 0 };
    expect(await health()).toEqual({ status: 200, inventory: closed, [QUOTE]: closed });
    expect(await order()).toMatchObject({ status: 200, body: ORDER });

    await upstream('inventory', 'break');
    for (let call = 0; call < 5; call++) expect((await order()).status).toBe(502);
    expect(await health()).toMatchObject({ status: 200, inventory: { state: 'open' } });
    await app.advance(5000);
    expect((await order()).status).toBe(502);
    const { requests } = await upstream('inventory', 'break');

    expect(await order()).toEqual({
      status: 503,
      retryAfter: expect.stringMatching(/^\d+$/),
      body: { statusCode: 503, error: 'Service Unavailable', message: 'Circuit breaker is open' },
    });
    expect(await health()).toMatchObject({
      status: 503,
      inventory: { state: 'open', reason: 'probe' },
    });
    expect(await app.metrics()).toMatchObject({
      'state inventory open': 1,
      'state inventory closed': 0,
      'calls_total inventory success': 1,
      'calls_total inventory failure': 6,
      'calls_total inventory refused': 1,
      'transitions_total inventory open': 2,
      'openings_total inventory failures': 1,
      'openings_total inventory probe': 1,
    });
    expect(await upstream('inventory', 'mend')).toMatchObject({ requests });

    await app.advance(20_000);
    expect(await health()).toMatchObject({ status: 200, inventory: { retryAfter: 0 } });
    expect(await order()).toMatchObject({ status: 200, body: ORDER });
    expect(await health()).toMatchObject({ status: 200, inventory: { state: 'closed' } });
    expect(await app.metrics()).toMatchObject({
      'state inventory open': 0,
      'state inventory closed': 1,
      'transitions_total inventory half-open': 2,
      'transitions_total inventory closed': 1,
      'failure_rate inventory': 0,
    });
    await app.printed(
      /"inventory" opened for [\d.]+ s \(failures\): 5 calls in a row failed \(HTTP 500\).*"inventory" closed after 25 s/s,
    );
  });

  it('falls back to the flat rate while shipping is broken, stays healthy, and recovers', async () => {
    const { requests } = await upstream('shipping', 'break');
    for (let call = 0; call < 7; call++) {
      expect(await order()).toMatchObject({
        status: 200,
        body: { shipping: { carrier: 'flat rate' } },
      });
    }
    expect(await health()).toMatchObject({ status: 200, [QUOTE]: { state: 'open' } });
    expect(await app.metrics()).toMatchObject({
      [`state ${QUOTE} open`]: 1,
      [`calls_total ${QUOTE} failure`]: 5,
      [`calls_total ${QUOTE} refused`]: 2,
    });
    expect(await upstream('shipping', 'mend')).toMatchObject({ requests: requests + 5 });

    await app.advance(5000);
    expect(await order()).toMatchObject({ status: 200, body: ORDER });
    expect(await health()).toMatchObject({ [QUOTE]: { state: 'closed' } });
  });

  it('exports every metric and label value that the alert rules use', async () => {
    const page = readFileSync(join(EXAMPLE, '../../docs/monitoring.md'), 'utf8');
    const [rules] = /^```yaml$[^`]+/m.exec(page)!;
    const selectors = [...rules.matchAll(/circuit_breaker_(\w+)(?:\{\w+=~?"([^"]+)")?/g)];
    const series = selectors.flatMap(([, name, values = '']) =>
      values.split('|').map((value) => `${name} ${QUOTE} ${value}`.trim()),
    );

    expect(series).not.toEqual([]);
    expect(Object.keys(await app.metrics())).toEqual(expect.arrayContaining(series));
  });

  it('takes at most 20 lines of glue', () => {
    const codeOf = (file: string) =>
      readFileSync(join(EXAMPLE, file), 'utf8')
        .split('\n')
        .filter((line) => !/^\s*(import |\/\*\*|$)/.test(line));
    const elsewhere = readdirSync(EXAMPLE)
      .filter((file) => file.endsWith('.ts') && file !== 'breaker.module.ts')
      .flatMap(codeOf)
      .filter((line) => /circuit|breaker|resilient/i.test(line));

    expect([...codeOf('breaker.module.ts'), ...elsewhere].length).toBeLessThanOrEqual(20);
  });
});
