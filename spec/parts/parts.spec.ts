import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { BrokenCircuitError, CircuitOptionsError, IsolatedCircuitError } from 'ofetch-breaker';
import { ResilientFetchClient, type CircuitOptions } from 'ofetch-breaker';
import { hang, rig, statusError, throwing } from '../support/circuit-rig';
import { rejection } from '../support/rejection';

/** A circuit on tables, of which those in `broken` fail. A query resolves to `'row'` or to its error. */
function tables(options?: CircuitOptions, error: unknown = new Error('down')) {
  const parts = rig(options);
  const broken = new Set(['orders']);
  const news: [string, object][] = [];
  for (const name of ['partOpened', 'partClosed'] as const) {
    parts.registry.on(name, (event) => news.push([name, event]));
  }
  const query = (table: string) =>
    parts.circuit
      .execute(() => (broken.has(table) ? Promise.reject(error) : 'row'), {
        traits: { table },
        data: table,
      })
      .catch((thrown) => thrown);
  async function repeat(times: number, ...names: string[]) {
    for (let round = 0; round < times; round++) for (const table of names) await query(table);
  }
  return { ...parts, broken, news, query, repeat };
}

/** The same, once `orders` has been singled out. */
async function withPart(options?: CircuitOptions) {
  const parts = tables(options);
  await parts.repeat(5, 'orders', 'users');
  return parts;
}

describe('a part', () => {
  it('is refused by name, with its fallback, while the whole stays closed and available', async () => {
    const { circuit, query, transitions } = await withPart();
    const refusal = await query('orders');
    expect(refusal).toBeInstanceOf(BrokenCircuitError);
    expect(refusal).toMatchObject({ part: ['table'], circuit: 'db', code: 'ERR_CIRCUIT_OPEN' });
    expect(refusal.retryAfter).toBeGreaterThanOrEqual(1000);
    expect(
      await circuit.execute(throwing(), { traits: { table: 'orders' }, fallback: (it) => it }),
    ).toHaveProperty('part');
    expect([circuit.state, circuit.available, await query('users'), transitions]).toEqual([
      'closed',
      true,
      'row',
      [],
    ]);
  });

  it('shows in the snapshot, whose totals count its calls', async () => {
    const { circuit, query } = await withPart({ breakDuration: 700 });
    await query('orders');
    expect(circuit.snapshot()).toMatchObject({
      parts: [{ part: ['table'], state: 'open', retryAfter: 700, lastHandled: 'Error' }],
      totals: { success: 5, failure: 5, refused: 1 },
    });
  });

  it('is told of once when it is stopped and once when it goes on, and calls no callback of the whole', async () => {
    const callback = jest.fn();
    const { clock, query, broken, news, circuit } = await withPart({
      onOpened: callback,
      onHalfOpened: callback,
      onClosed: callback,
    });
    clock.advance(5000);
    await query('orders');
    broken.clear();
    clock.advance(15_000);
    expect(await query('orders')).toBe('row');
    const event = { part: ['table'], context: { name: 'db', data: 'orders' }, manual: false };
    expect(news).toMatchObject([
      ['partOpened', { ...event, reason: 'failures' }],
      ['partClosed', event],
    ]);
    expect([callback.mock.calls, circuit.snapshot().parts]).toEqual([[], undefined]);
  });

  it('sends one probe at a time', async () => {
    const { circuit, clock } = await withPart({ breakDuration: 700 });
    clock.advance(700);
    const fn = jest.fn(() => new Promise(() => {}));
    for (let call = 0; call < 3; call++)
      circuit.execute(fn, { traits: { table: 'orders' } }).catch(() => {});
    expect(fn).toHaveBeenCalledTimes(1);
  });

  it('goes when nobody has called it for a minute', async () => {
    const { circuit, clock, query, news } = await withPart();
    clock.advance(60_000);
    expect(circuit.snapshot().parts).toBeUndefined();
    await query('users');
    expect(news.map(([name]) => name)).toEqual(['partOpened', 'partClosed']);
  });

  it('is stopped by open() and isolate() as all calls are, and freed by close()', async () => {
    const { circuit, query, news } = await withPart();
    circuit.open(1000);
    expect(await Promise.all(['users', 'orders', 'new'].map(query))).toEqual(
      Array(3).fill(expect.any(BrokenCircuitError)),
    );
    circuit.isolate();
    expect(await query('orders')).toBeInstanceOf(IsolatedCircuitError);
    circuit.close();
    expect(await query('orders')).toEqual(new Error('down'));
    expect(news.at(-1)).toMatchObject(['partClosed', { manual: true }]);
  });

  it('leaves the probe of the whole to other calls, unless none comes', async () => {
    const { circuit, clock, query, broken } = await withPart();
    broken.clear();
    circuit.open(1000);
    clock.advance(1000);
    expect(await query('orders')).toBeInstanceOf(BrokenCircuitError);
    clock.advance(4000);
    expect([await query('orders'), circuit.state]).toEqual(['row', 'closed']);
  });

  it('is left out by restore(), and forgotten by reset()', async () => {
    for (const forget of ['restore', 'reset'] as const) {
      const { registry, query } = await withPart();
      registry[forget](JSON.parse(JSON.stringify(registry)));
      expect(await query('orders')).toEqual(new Error('down'));
    }
  });

  it('stops a stream, and is found from streams that break off midway', async () => {
    const { circuit } = rig();
    async function read(model: string) {
      const source = async function* () {
        yield 'first';
        if (model === 'old') throw new Error('cut');
      };
      for await (const item of circuit.stream(source, { traits: { model } }))
        expect(item).toBe('first');
    }
    const ends: unknown[] = [];
    for (let round = 0; round < 8; round++) {
      for (const model of ['old', 'new']) ends.push(await read(model).catch((error) => error));
    }
    expect(ends.slice(-2)).toMatchObject([{ part: ['model'] }, undefined]);
  });

  it('takes in the calls of a copy that differs only in a trait that keeps changing', async () => {
    const { circuit, clock, news } = tables();
    const call = (table: string) =>
      circuit.execute(() => (table === 'orders' ? Promise.reject('down') : 'row'), {
        traits: { table, second: Math.floor(clock.now() / 1000) },
        fallback: (error) => error,
      });
    const ends: unknown[] = [];
    for (let step = 0; step < 600; step++) {
      clock.advance(50);
      ends.push(await call('orders'));
      expect(await call('users')).toBe('row');
    }
    expect(news).toHaveLength(1);
    expect(ends.filter((it) => it === 'down').length).toBeLessThan(50);
  });

  it('is one of sixteen at most', async () => {
    const { circuit, repeat, broken, clock } = tables();
    for (let table = 0; table < 30; table++) {
      broken.add(`t${table}`);
      for (let call = 0; call < 6; call++) {
        clock.advance(100);
        await repeat(1, `t${table}`, 'users');
      }
    }
    expect(circuit.snapshot().parts).toHaveLength(16);
  });

  it.each<[string, CircuitOptions, unknown]>([
    ['under a numeric threshold', { threshold: 3 }, new Error('down')],
    ['under the ratio rule', { failureRatio: 0.9 }, new Error('down')],
    ['of failures to connect', {}, Object.assign(new Error('refused'), { code: 'ECONNREFUSED' })],
    ['of a dependency that says no', {}, statusError(404)],
  ])('is not made %s', async (_, options, error) => {
    const { repeat, news, circuit } = tables(options, error);
    await repeat(20, 'orders', 'users');
    expect([news, circuit.snapshot().totals.refused]).toEqual([[], 0]);
  });
});

describe('with nothing to compare, the whole opens, and', () => {
  async function opened(options?: CircuitOptions, error?: unknown) {
    const parts = tables(options, error);
    await parts.repeat(5, 'orders');
    expect(parts.circuit.state).toBe('open');
    return parts;
  }

  it('an unlike call probes at once, and those that come with it wait for its verdict', async () => {
    const { circuit, query, transitions } = await opened();
    expect(await query('orders')).toBeInstanceOf(BrokenCircuitError);
    expect(await Promise.all(['users', 'users', 'items'].map(query))).toEqual([
      'row',
      'row',
      'row',
    ]);
    expect(transitions).toEqual(['opened', 'halfOpened', 'closed']);
    expect(circuit.snapshot().parts).toMatchObject([{ part: ['table'] }]);
  });

  it('users hear of the part when its probe has failed, and never if it passes', async () => {
    for (const isMended of [false, true]) {
      const { query, news, broken } = await opened();
      if (isMended) broken.clear();
      for (const table of ['users', 'orders']) await query(table);
      expect(news).toMatchObject(isMended ? [] : [['partOpened', { context: { data: 'orders' } }]]);
    }
  });

  it('three unlike calls that fail are all that go early', async () => {
    const { circuit, query, broken } = await opened();
    for (let table = 0; table < 20; table++) await query([...broken.add(`t${table}`)].at(-1)!);
    expect(circuit.snapshot().totals).toMatchObject({ failure: 8, refused: 17 });
  });

  it.each<[string, CircuitOptions, unknown]>([
    ['under a fixed break', { breakDuration: 5000 }, undefined],
    [
      'after failures to connect',
      {},
      Object.assign(new Error('no such host'), { code: 'ENOTFOUND' }),
    ],
  ])('no call goes early %s', async (_, options, error) => {
    const { query } = await opened(options, error);
    expect(await query('users')).toBeInstanceOf(BrokenCircuitError);
  });

  describe("a call that a user's gesture has caused", () => {
    const before = Object.getOwnPropertyDescriptor(globalThis, 'navigator');
    beforeEach(() => {
      const value = { userActivation: { isActive: true } };
      Object.defineProperty(globalThis, 'navigator', { value, configurable: true });
    });
    afterEach(() => {
      Reflect.deleteProperty(globalThis, 'navigator');
      if (before) Object.defineProperty(globalThis, 'navigator', before);
    });

    it('probes at once, though only one a second', async () => {
      const { circuit, clock, repeat, query, broken } = await opened();
      await repeat(10, 'orders');
      expect(circuit.snapshot().totals).toMatchObject({ failure: 6, refused: 9 });
      broken.clear();
      clock.advance(1000);
      expect(await query('orders')).toBe('row');
    });

    it('does not end a break by hand', async () => {
      const { circuit, query } = tables();
      circuit.open();
      expect(await query('users')).toBeInstanceOf(BrokenCircuitError);
    });
  });
});

describe('over HTTP', () => {
  type Request = [path: string, init?: RequestInit];

  function api(options?: CircuitOptions, failure: ResponseInit = { status: 500 }) {
    const parts = rig();
    let answer = failure;
    const client = new ResilientFetchClient({
      registry: parts.registry,
      circuit: { ...options, name: 'db' },
      fetch: async () => new Response(null, answer),
    });
    const send = ([path, init]: Request) =>
      client.native(`https://api.test${path}`, init).then(
        ({ status }) => status,
        (error) => error,
      );
    async function failFiveTimes(request: Request) {
      for (let call = 0; call < 5; call++) await send(request);
      answer = { status: 200 };
    }
    return { ...parts, send, failFiveTimes };
  }

  const withHeader = (name: string, value: string): Request => [
    '/a',
    { headers: { [name]: value } },
  ];
  const post = (body: string): Request => ['/a', { method: 'POST', body }];
  const inside = (text: string) => `${'a'.repeat(1500)}${text}${'a'.repeat(1500)}`;
  const many = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [`a-${index}`, 'x']));

  it.each<[string, Request, Request, string[]]>([
    ['the route', ['/recs/7'], ['/cart'], ['path']],
    ['the method', ['/a', { method: 'PUT' }], ['/a'], ['method']],
    [
      'the middle of a long cookie',
      withHeader('Cookie', inside('1')),
      withHeader('cookie', inside('2')),
      ['header cookie'],
    ],
    [
      'a token among a thousand headers',
      ['/a', { headers: { ...many, authorization: '1' } }],
      ['/a', { headers: { ...many, authorization: '2' } }],
      ['header authorization'],
    ],
    ['the lack of a token', ['/a'], withHeader('authorization', '1'), ['shape']],
    ['a key in the query', ['/a?q=1&key=one'], ['/a?q=1&key=two'], ['query key']],
    ['a query that is only a secret', ['/a?s3cr3t'], ['/a?other'], ['query']],
    ['a field whose key is an address', post('{"a@b.test":1}'), post('{"c@d.test":1}'), ['body']],
    [
      'the route before a huge query',
      [`/a?${'q'.repeat(5e6)}`],
      [`/b?${'q'.repeat(5e6)}`],
      ['path'],
    ],
    [
      'a field after a nested one',
      post('{"a":{"b":[1,"}"]},"method":"x"}'),
      post('{"a":{"b":[1,"}"]},"method":"y"}'),
      ['body method'],
    ],
    [
      'a field before a huge one',
      post(`{"model":1,"text":"${'x'.repeat(5e6)}"}`),
      post(`{"model":2,"text":"${'x'.repeat(5e6)}"}`),
      ['body model'],
    ],
  ])('calls differ in %s', async (_, failing, other, part) => {
    const { circuit, send, failFiveTimes } = api();
    await failFiveTimes(failing);
    expect(await send(other)).toBe(200);
    expect(circuit.snapshot().parts).toMatchObject([{ part }]);
  });

  it.each<[string, Request, Request]>([
    ['a fragment', ['/a#one'], ['/a#two']],
    ['a date', withHeader('x-amz-date', '1'), withHeader('x-amz-date', '2')],
    ['the case of their method', ['/a', { method: 'put' }], ['/a', { method: 'PUT' }]],
    ['a nested field', post('{"a":{"b":1}}'), post('{"a":{"b":2}}')],
    ['the far end of a huge URL', [`${'/a'.repeat(2e6)}/b`], [`${'/a'.repeat(2e6)}/c`]],
  ])('calls do not differ in %s', async (_, failing, other) => {
    const { send, failFiveTimes } = api();
    await failFiveTimes(failing);
    expect(await send(other)).toBeInstanceOf(BrokenCircuitError);
  });

  describe.each(['authorization', 'cookie'])("one %s's Retry-After", (header) => {
    it.each([
      [429, 200],
      [503, expect.any(BrokenCircuitError)],
    ])(
      'on a %i binds others only if it is no rate limit, even under fixed rules',
      async (status, other) => {
        const { clock, send, failFiveTimes } = api(
          { threshold: 5, breakDuration: 5000 },
          { status, headers: { 'retry-after': '60' } },
        );
        await failFiveTimes(withHeader(header, 'spent'));
        clock.advance(5000);
        expect(await send(withHeader(header, 'spent'))).toMatchObject({ retryAfter: 55_000 });
        expect(await send(withHeader(header, 'good'))).toEqual(other);
      },
    );
  });

  it('no value is shown or stored', async () => {
    const { registry, circuit, send, failFiveTimes } = api();
    const init = { method: 'POST', headers: { cookie: 'secret' }, body: '{"name":"secret"}' };
    await failFiveTimes(['/secret?key=secret', init]);
    await send(['/public']);
    const shown = JSON.stringify([registry, circuit.explain()]);
    expect(shown).toContain('header cookie');
    expect(shown).not.toContain('secret');
  });
});

describe('reading traits', () => {
  it('runs no getter, and fails no call whatever an argument does', async () => {
    const { circuit } = rig();
    const getter = jest.fn();
    const { proxy, revoke } = Proxy.revocable({}, {});
    revoke();
    const call = circuit.wrap((..._: unknown[]) => Promise.reject('down'));
    const args = [
      Object.defineProperty({}, 'id', { get: getter, enumerable: true }),
      Symbol(),
      1n,
      null,
      proxy,
    ];
    for (let round = 0; round < 5; round++) expect(await rejection(call(...args))).toBe('down');
    expect([getter.mock.calls, circuit.state]).toEqual([[], 'open']);
  });

  it('keeps neither the calls of suspects nor those that were given up', async () => {
    setFlagsFromString('--expose-gc');
    const { circuit, clock } = rig();
    const references = await (async () => {
      const data = [{}, {}];
      await circuit.execute(throwing(), { data: data[0], traits: { table: 'a' } }).catch(() => {});
      const call = hang(circuit, { data: data[1], traits: { table: 'b' } });
      clock.advance(1000);
      await call.fail(new DOMException('The caller left', 'AbortError'));
      return data.map((it) => new WeakRef(it));
    })();
    await new Promise(setImmediate);
    runInNewContext('gc')();
    expect([references.map((it) => it.deref()), circuit.state]).toEqual([
      [undefined, undefined],
      'closed',
    ]);
  });

  it('keeps none of the calls that have ended under a limit', async () => {
    setFlagsFromString('--expose-gc');
    const { circuit, clock } = rig();
    for (const failures of [5, 1]) {
      for (let call = 0; call < failures; call++) await rejection(circuit.execute(throwing()));
      clock.advance(6000);
      await circuit.execute(() => 1);
    }
    const reference = await (async () => {
      const data = {};
      await circuit.execute(() => 1, { data });
      return new WeakRef(data);
    })();
    await new Promise(setImmediate);
    runInNewContext('gc')();
    expect([reference.deref(), circuit.snapshot().limit]).toEqual([undefined, expect.any(Number)]);
  });

  it('runs no getter of the traits', async () => {
    const get = jest.fn();
    const traits = Object.defineProperty({}, 'table', { get, enumerable: true });
    await rejection(rig().circuit.execute(throwing(), { traits }));
    expect(get).not.toHaveBeenCalled();
  });

  it.each([
    { table: {} },
    ['orders'],
    'orders',
    new Map(),
    Object.fromEntries([...'abcdefghijklmnopq'].map((key) => [key, 1])),
  ])('rejects traits that are not a few scalars (%#)', async (traits) => {
    const error = await rejection(rig().circuit.execute(() => 1, { traits: traits as never }));
    expect(error).toBeInstanceOf(CircuitOptionsError);
    expect(String(error)).toContain('traits must be a plain object of at most 16');
  });
});
