import { Controller, Get } from '@nestjs/common';
import { HealthCheckService, TerminusModule } from '@nestjs/terminus';
import { CircuitBreakerRegistry, defaultRegistry, ManualClock } from 'ofetch-breaker';
import { CircuitBreakerModule, CircuitHealthIndicator } from 'ofetch-breaker/nest';
import { PLATFORMS, serve } from './support/apps';

function setUp() {
  const clock = new ManualClock();
  const registry = new CircuitBreakerRegistry({ clock, circuit: { threshold: 1 } });
  const indicator = new CircuitHealthIndicator(registry);
  const check = (...critical: string[]) => indicator.check('upstreams', { critical }).upstreams;
  return { clock, registry, indicator, check };
}

describe('CircuitHealthIndicator', () => {
  it("lists each circuit's state and time left, holds no error text, and is up with nothing critical", () => {
    const { clock, registry, indicator } = setUp();
    registry.circuit('cache');
    registry.circuit('db').acquire().fail(new Error('password rejected'));
    registry.circuit('mail').isolate();
    clock.advance(1200);

    expect(indicator.check('upstreams')).toStrictEqual({
      upstreams: {
        status: 'up',
        circuits: [
          { name: 'db', state: 'open', retryAfter: 3800 },
          { name: 'mail', state: 'isolated' },
          { name: 'cache', state: 'closed', retryAfter: 0 },
        ],
      },
    });
  });

  it('is down for a critical circuit, and for no other', () => {
    const { registry, check } = setUp();
    registry.circuit('cache');
    registry.circuit('db').open();
    expect(check('cache').status).toBe('up');
    expect(check('cache', 'db').status).toBe('down');
  });

  it('is up from when the probe is due until it fails, and takes no probe itself', () => {
    const { clock, registry, check } = setUp();
    const db = registry.circuit('db');
    db.open();
    clock.advance(4999);
    expect(check('db').status).toBe('down');

    clock.advance(1);
    expect(check('db').status).toBe('up');
    expect(db.state).toBe('open');

    const probe = db.acquire();
    expect(check('db')).toMatchObject({ status: 'up', circuits: [{ state: 'half-open' }] });

    probe.fail(new Error('down'));
    expect(check('db').status).toBe('down');
  });

  it('is down for as long as a critical circuit is isolated', () => {
    const { clock, registry, check } = setUp();
    registry.circuit('db').isolate();
    clock.advance(86_400_000);
    expect(check('db').status).toBe('down');
  });

  it('is up for a dry run, which refuses nothing', () => {
    const { registry, check } = setUp();
    registry.circuit('db', { observeOnly: true }).open();
    expect(check('db')).toMatchObject({ status: 'up', circuits: [{ state: 'open' }] });
  });

  it('points out a critical name that no circuit has, and makes none', () => {
    const { registry, check } = setUp();
    expect(check('bd')).toEqual({ status: 'up', circuits: [], unknown: ['bd'] });
    expect(registry.size).toBe(0);
  });

  it('lists 50 circuits at most, those that matter first', () => {
    const { registry, check } = setUp();
    for (let i = 0; i < 1000; i++) registry.circuit(`tenant ${i}`);
    registry.circuit('tenant 700').open();
    registry.circuit('tenant 900').open();

    const { status, circuits, omitted } = check('tenant 800', 'tenant 900');

    expect([status, circuits.length, omitted]).toEqual(['down', 50, 950]);
    expect(circuits.slice(0, 4).map(({ name }) => name)).toEqual([
      'tenant 900',
      'tenant 800',
      'tenant 700',
      'tenant 0',
    ]);
  });

  it('cuts a long name short, and takes any name as text', () => {
    const { registry, check } = setUp();
    for (const name of ['x'.repeat(10_000), 'status', '__proto__']) registry.circuit(name);

    const { status, circuits } = check();

    expect(status).toBe('up');
    expect(circuits.map(({ name }) => name)).toEqual([
      `${'x'.repeat(199)}…`,
      'status',
      '__proto__',
    ]);
  });

  it('rejects arguments that would leave a critical circuit unwatched', () => {
    const { indicator } = setUp();
    expect(() => indicator.check('a', { critical: 'db' as never })).toThrow(/must be an array/);
    expect(() => indicator.check('a', { critcal: ['db'] } as never)).toThrow(/not an option/);
    expect(() => indicator.check({ critical: ['db'] } as never)).toThrow(/key must be/);
  });
});

describe.each(PLATFORMS)('Terminus on %s', (platform) => {
  @Controller()
  class HealthController {
    constructor(
      private readonly health: HealthCheckService,
      private readonly circuits: CircuitHealthIndicator,
    ) {}

    @Get('health')
    check() {
      return this.health.check([() => this.circuits.check('upstreams', { critical: ['db'] })]);
    }
  }

  it('answers 503 during the break of a critical circuit, and 200 after it', async () => {
    const clock = new ManualClock();
    const { get } = await serve(platform, {
      imports: [CircuitBreakerModule.forRoot({ circuit: { clock } }), TerminusModule],
      controllers: [HealthController],
    });
    defaultRegistry.circuit('db').open();

    const circuits = [{ name: 'db', state: 'open', retryAfter: 5000 }];
    expect(await get('/health')).toMatchObject({
      status: 503,
      body: { status: 'error', error: { upstreams: { status: 'down', circuits } } },
    });

    clock.advance(5000);
    expect(await get('/health')).toMatchObject({ status: 200, body: { status: 'ok' } });
  });
});
