import { Controller, Get } from '@nestjs/common';
import { HealthCheckService, TerminusModule } from '@nestjs/terminus';
import {
  CircuitBreakerRegistry,
  defaultRegistry,
  ManualClock,
  type CircuitOptions,
} from 'ofetch-breaker';
import { CircuitBreakerModule, CircuitHealthIndicator } from 'ofetch-breaker/nest';
import { PLATFORMS, serve } from './support/apps';

function setUp(circuit: CircuitOptions = { threshold: 1, breakDuration: 5000 }) {
  const clock = new ManualClock();
  const registry = new CircuitBreakerRegistry({ clock, circuit });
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
          { name: 'db', state: 'open', retryAfter: 3800, reason: 'failures' },
          { name: 'mail', state: 'isolated', reason: 'manual' },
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
    for (const name of ['x'.repeat(1000), 'status', '__proto__']) registry.circuit(name);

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

describe('the status of a critical circuit that tunes its own breaks', () => {
  /** Ten calls a second, and the status after each. Each call is answered after `latency`. */
  function traffic(latency = 0) {
    const { clock, registry, check } = setUp({});
    const db = registry.circuit('db');
    let waiting: { due: number; settle(): void }[] = [];
    const run = (seconds: number, outcome?: 'ok' | 'down') =>
      Array.from({ length: seconds * 10 }, () => {
        clock.advance(100);
        if (outcome && db.available) {
          const permit = db.acquire();
          const settle = () => (outcome === 'ok' ? permit.succeed() : permit.fail('down'));
          waiting.push({ due: clock.now() + latency, settle });
        } else if (outcome) expect(() => db.acquire()).toThrow();
        for (const call of waiting) if (call.due <= clock.now()) call.settle();
        waiting = waiting.filter(({ due }) => due > clock.now());
        return check('db').status;
      });
    run(20, 'ok');
    return { db, run, check, registry };
  }
  const changesIn = (statuses: string[]) => statuses.filter((it, at) => it !== statuses[at - 1]);

  it('stays up through a blip that opens it', () => {
    const { db, run } = traffic();
    const statuses = [...run(3, 'down'), ...run(20, 'ok')];
    expect(db.snapshot().totals.refused).toBeGreaterThan(0);
    expect(changesIn(statuses)).toEqual(['up']);
  });

  it.each([0, 2000])(
    'goes down once and up once in an outage whose calls fail after %i ms',
    (ms) => {
      const { run } = traffic(ms);
      expect(changesIn([...run(120, 'down'), ...run(30, 'ok')])).toEqual(['up', 'down', 'up']);
    },
  );

  it('comes up by itself when the traffic has gone, so that a call can probe', () => {
    const { db, run } = traffic();
    run(30, 'down');
    const statuses = run(20);
    expect([changesIn(statuses), db.state]).toEqual([['down', 'up'], 'open']);
  });

  it('stays up through relapses whose probes pass, and shows the cap', () => {
    const { db, run, check } = traffic();
    const statuses: string[] = [];
    for (let opening = 0; opening < 6; opening++) {
      while (db.state === 'closed') statuses.push(...run(0.1, 'down'));
      while (db.state === 'open') statuses.push(...run(0.1, 'ok'));
    }
    expect(changesIn(statuses)).toEqual(['up']);
    expect(check('db').circuits).toMatchObject([{ state: 'closed', limit: 1 }]);
  });

  it('is down at once if a long break that the dependency asks for is obeyed', () => {
    const { db, run, check, registry } = traffic();
    registry.override('db', { maxRetryAfter: 60_000 });
    const headers = new Headers({ 'retry-after': '30' });
    while (db.state === 'closed') {
      db.acquire().fail({ status: 429, headers });
      run(0.1);
    }
    expect(check('db').status).toBe('down');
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
    defaultRegistry.circuit('db').open(5000);

    const circuits = [{ name: 'db', state: 'open', retryAfter: 5000 }];
    expect(await get('/health')).toMatchObject({
      status: 503,
      body: { status: 'error', error: { upstreams: { status: 'down', circuits } } },
    });

    clock.advance(5000);
    expect(await get('/health')).toMatchObject({ status: 200, body: { status: 'ok' } });
  });
});
