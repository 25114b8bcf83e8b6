import { defaultRegistry, ManualClock, type CircuitOptions } from 'ofetch-breaker';
import { CircuitBreakerModule } from 'ofetch-breaker/nest';
import { rejection } from '../support/rejection';
import { logged, logger, start } from './support/apps';

const lines = () => logged.map(({ level, message }) => `${level}: ${message}`);

async function setUp(options?: CircuitOptions) {
  const clock = new ManualClock();
  const circuit = { threshold: 1, clock, ...options };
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
      'warn: Circuit "db" opened for 5 s: Error: down',
      'log: Circuit "db" closed after 20.5 s, 3 refused',
    ]);
    expect(logged.map(({ context }) => context)).toEqual(['CircuitBreaker', 'CircuitBreaker']);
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
      'log: Circuit "db" closed by hand after 0 s, 1 refused',
      'warn: Circuit "db" opened for 5 s: Error: down',
      'warn: Circuit "db" isolated by hand',
      'log: Circuit "db" closed by hand after 0 s, 0 refused',
    ]);
  });

  it('hears nothing of a reset, and hears of the outage after it', async () => {
    const { fail } = await setUp();
    fail('first');
    defaultRegistry.reset();
    fail('second');
    expect(lines()).toEqual([expect.stringMatching(/first$/), expect.stringMatching(/second$/)]);
  });

  it('hears the end of an outage that came from a snapshot', async () => {
    const { clock, db } = await setUp();
    db.open();
    defaultRegistry.restore(defaultRegistry.snapshot());
    clock.advance(5000);
    db.acquire().succeed();
    expect(lines().slice(1)).toEqual(['log: Circuit "db" closed']);
  });

  it('is told that a dry run is one', async () => {
    const { fail } = await setUp({ observeOnly: true });
    fail();
    expect(lines()).toEqual(['warn: Circuit "db" opened for 5 s (observeOnly): Error: down']);
  });

  it("gets no URL's query", async () => {
    const { fail } = await setUp();
    fail('no answer from https://billing.test/pay?key=secret');
    expect(lines()).toEqual([expect.stringMatching(/no answer from https:\/\/billing\.test$/)]);
  });

  it('gets any name as one bounded line of text', async () => {
    await setUp();
    defaultRegistry.circuit('a"\n\u001b[2J\u009b\u2028\u202e%s').isolate();
    defaultRegistry.circuit('x'.repeat(10_000)).isolate();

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
