import { defaultRegistry, ManualClock, ManualControl, type CircuitOptions } from 'ofetch-breaker';
import { CircuitBreakerModule } from 'ofetch-breaker/nest';
import { rejection } from '../support/rejection';
import { logged, logger, start } from './support/apps';

const lines = () => logged.map(({ level, message }) => `${level}: ${message}`);

async function setUp(options?: CircuitOptions) {
  const clock = new ManualClock();
  const circuit = { threshold: 1, breakDuration: 5000, clock, ...options };
  await start({ imports: [CircuitBreakerModule.forRoot({ circuit })] });
  const db = defaultRegistry.circuit('db');
  const fail = (message = 'down') => db.acquire().fail(new Error(message));
  return { clock, db, fail };
}

describe("Nest's Logger", () => {
  it('gets one line when an outage starts and one when it ends, whatever the probes do', async () => {
    const { clock, db, fail } = await setUp({ successThreshold: 2 });
    fail();
    for (let probe = 0; probe < 3; probe++) {
      await rejection(db.execute(() => {}));
      clock.advance(5000);
      fail();
    }
    clock.advance(5500);
    db.acquire().succeed();
    db.acquire().succeed();

    expect(lines()).toEqual([
      'warn: Circuit "db" opened for 5 s (failures): 1 call failed (Error).',
      'log: Circuit "db" closed after 20.5 s, 3 refused',
    ]);
    expect(logged.map(({ context }) => context)).toEqual(['CircuitBreaker', 'CircuitBreaker']);
  });

  it("gets an isolation that the module's own options bring about", async () => {
    const manualControl = new ManualControl();
    manualControl.isolate();
    defaultRegistry.circuit('db');
    await setUp({ manualControl });
    expect(lines()).toContain('warn: Circuit "db" isolated by hand');
  });

  it('gets the next outage too, with its own count, and says what was done by hand', async () => {
    const { db, fail } = await setUp();
    db.open(60_000);
    await rejection(db.execute(() => {}));
    db.close();
    fail();
    db.isolate();
    db.isolate();
    db.close();

    expect(lines()).toEqual([
      'warn: Circuit "db" opened by hand for 60 s',
      'log: Circuit "db" closed by hand after 0 ms, 1 refused',
      'warn: Circuit "db" opened for 5 s (failures): 1 call failed (Error).',
      'warn: Circuit "db" isolated by hand',
      'log: Circuit "db" closed by hand after 0 ms, 0 refused',
    ]);
  });

  it('hears nothing of a reset, and hears of the outage after it', async () => {
    const { fail } = await setUp();
    fail();
    defaultRegistry.reset();
    fail();
    expect(lines()).toEqual(
      Array(2).fill('warn: Circuit "db" opened for 5 s (failures): 1 call failed (Error).'),
    );
  });

  it('hears the end of an outage that came from a snapshot', async () => {
    const { clock, db } = await setUp();
    jest.spyOn(Date, 'now').mockReturnValue(0);
    db.open();
    defaultRegistry.restore(defaultRegistry.snapshot());
    clock.advance(5000);
    db.acquire().succeed();
    expect(lines().slice(1)).toEqual(['log: Circuit "db" closed after 5 s, 0 refused']);
  });

  it('gets a line when a part is stopped and one when it goes on, with no value in them', async () => {
    const { clock, db } = await setUp({ threshold: 'auto' });
    const query = (table: string, fails: boolean) =>
      db.execute(() => fails && Promise.reject(new Error('down')), {
        traits: { table },
        fallback: () => {},
      });
    for (let round = 0; round < 9; round++) {
      await query('orders', true);
      await query('users', false);
    }
    for (const fails of [true, false]) {
      clock.advance(5000);
      await query('orders', fails);
    }
    expect(lines()).toEqual([
      'warn: Circuit "db" stopped a part (table) for 5 s: 5 calls in a row failed (Error).',
      'log: Circuit "db" resumed a part (table)',
    ]);
  });

  it('is told that a dry run is one, and how the calls that it would have refused ended', async () => {
    const { clock, db, fail } = await setUp({ observeOnly: true });
    for (let call = 0; call < 3; call++) fail();
    await db.execute(() => clock.advance(5000));
    db.acquire().succeed();
    expect(lines()).toEqual([
      'warn: Circuit "db" (dry run) opened for 5 s (failures): 1 call failed (Error).',
      'log: Circuit "db" (dry run) closed after 5 s, 3 refused. Of the 3 calls that it would have refused so far, 2 failed and 1 succeeded, and took 5 s in all',
    ]);
  });

  it("gets none of an error's text", async () => {
    const { fail } = await setUp();
    fail('no answer from https://billing.test/pay?key=secret');
    expect(lines()).toEqual([
      'warn: Circuit "db" opened for 5 s (failures): 1 call failed (Error).',
    ]);
  });

  it('gets any name as one bounded line of text', async () => {
    await setUp();
    defaultRegistry.circuit('a"\n\u001b[2J\u009b\u2028\u202e%s').isolate();
    defaultRegistry.circuit('x'.repeat(1000)).isolate();

    expect(lines()).toEqual([
      String.raw`warn: Circuit "a\"\n\u001b[2J\u009b\u2028\u202e%s" isolated by hand`,
      `warn: Circuit "${'x'.repeat(199)}…" isolated by hand`,
    ]);
  });

  it('harms neither the call nor the callbacks when it throws', async () => {
    const [onOpened, onError] = [jest.fn(), jest.fn()];
    const { db } = await setUp({ onOpened });
    const off = defaultRegistry.on('error', onError);
    jest.spyOn(logger, 'warn').mockImplementation(() => {
      throw new Error('disk full');
    });

    expect(await rejection(db.execute(() => Promise.reject('down')))).toBe('down');
    off();

    expect(onOpened).toHaveBeenCalledTimes(1);
    expect(onError).toHaveBeenCalledWith(expect.objectContaining({ error: Error('disk full') }));
  });
});

describe('the log of a dependency that relapses', () => {
  afterEach(() => jest.useRealTimers());

  async function relapsing(times: number, options?: CircuitOptions) {
    const rig = await setUp(options);
    const { clock, db, fail } = rig;
    jest.useFakeTimers();
    const pass = (ms: number) => {
      for (let left = ms; left > 0; left -= 100) {
        clock.advance(100);
        jest.advanceTimersByTime(100);
      }
    };
    const breakAndClose = () => {
      while (db.state === 'closed') {
        fail();
        if (db.state === 'closed') pass(100);
      }
      pass(db.snapshot().retryAfter!);
      fail();
      pass(db.snapshot().retryAfter!);
      db.acquire().succeed();
    };
    for (let opening = 0; opening <= times; opening++) breakAndClose();
    return { ...rig, pass, breakAndClose };
  }

  it('has four lines for fifty relapses, and the last is the recovery', async () => {
    const { db, pass } = await relapsing(50);
    for (let second = 0; second < 15; second++) {
      pass(1000);
      db.acquire().succeed();
    }
    expect(lines()).toEqual([
      'warn: Circuit "db" opened for 5 s (failures): 1 call failed (Error).',
      'log: Circuit "db" closed after 10 s, 0 refused',
      'warn: Circuit "db" is unsteady until further notice: it opened again for 5 s (relapse): 1 call failed (Error) soon after it had closed.',
      'log: Circuit "db" recovered after 510 s, 50 relapses, 0 refused',
    ]);
  });

  it('ends with the recovery even if no call comes, and leaves no timer', async () => {
    const { pass } = await relapsing(1);
    pass(10_000);
    expect(lines().at(-1)).toBe('log: Circuit "db" recovered after 20 s, 1 relapse, 0 refused');
    expect(jest.getTimerCount()).toBe(0);
  });

  it('claims no recovery while the circuit is open again', async () => {
    const { fail, pass } = await relapsing(3);
    fail();
    pass(60_000);
    expect(lines().at(-1)).toMatch(/is unsteady until further notice/);
  });

  it('takes an opening after the probation for a new outage', async () => {
    const { breakAndClose, pass } = await relapsing(0);
    pass(10_000);
    breakAndClose();
    expect(lines().slice(2)).toEqual(lines().slice(0, 2));
    expect(lines()).toHaveLength(4);
  });

  it('tells of a close or an isolation by hand at once', async () => {
    const { db, fail, breakAndClose } = await relapsing(2);
    fail();
    db.close();
    expect(lines().at(-1)).toBe(
      'log: Circuit "db" closed by hand after 30 s, 3 relapses, 0 refused',
    );
    breakAndClose();
    breakAndClose();
    db.isolate();
    expect(lines().at(-1)).toBe('warn: Circuit "db" isolated by hand');
  });

  it('shows the cap of a self-tuning circuit, ever more seldom', async () => {
    const { pass } = await relapsing(50, { threshold: 'auto', breakDuration: 'auto' });
    pass(120_000);
    const caps = lines().filter((line) => line.endsWith('calls in flight are capped at 1'));
    expect(caps.length).toBeGreaterThan(1);
    expect(lines()).toHaveLength(caps.length + 4);
    expect(lines().length).toBeLessThanOrEqual(12);
    expect(lines().at(-1)).toMatch(/recovered after [\d.]+ s, 50 relapses/);
  });
});
