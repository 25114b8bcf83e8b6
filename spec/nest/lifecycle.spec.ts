import { defaultRegistry, ManualControl } from 'ofetch-breaker';
import { CircuitBreakerModule } from 'ofetch-breaker/nest';
import { protectProcess } from 'ofetch-breaker/node';
import { rejection } from '../support/rejection';
import { compile, logged, start } from './support/apps';

const appWith = (threshold: number) => ({
  imports: [CircuitBreakerModule.forRoot({ circuit: { threshold } })],
});

/** The failures that it takes to open a new circuit. */
function thresholdInForce() {
  const circuit = defaultRegistry.circuit('measure');
  let failures = 0;
  for (; circuit.state === 'closed'; failures++) circuit.acquire().fail(new Error('down'));
  defaultRegistry.delete('measure');
  return failures;
}

beforeEach(() => defaultRegistry.configure({ threshold: 9 }));

describe('one app after another', () => {
  it.each([
    ['started', start],
    ['only compiled', compile],
  ])('gives the second closed circuits and its own options, when both are %s', async (_, boot) => {
    const first = await boot(appWith(2));
    expect(thresholdInForce()).toBe(2);
    defaultRegistry.circuit('db').open();
    defaultRegistry.circuit('cache').isolate();
    await first.close();

    await boot(appWith(3));

    expect([...defaultRegistry].map(({ state }) => state)).toEqual(['closed', 'closed']);
    expect(thresholdInForce()).toBe(3);
  });

  it('restores the layer that the registry had before, and stops logging', async () => {
    await (await start(appWith(2))).close();
    expect(thresholdInForce()).toBe(9);
    expect(logged).toEqual([]);
  });

  it("lets go of the first one's manual control", async () => {
    const manualControl = new ManualControl();
    const app = await start({
      imports: [CircuitBreakerModule.forRoot({ circuit: { manualControl } })],
    });
    const circuit = defaultRegistry.circuit('db');
    manualControl.isolate();
    expect(circuit.state).toBe('isolated');

    await app.close();
    manualControl.isolate();

    expect(circuit.state).toBe('closed');
  });

  it('leaves the second alone when the first is closed again', async () => {
    const first = await start(appWith(2));
    await first.close();
    await compile(appWith(3));
    defaultRegistry.circuit('db').open();

    await first.close();

    expect(defaultRegistry.get('db')?.state).toBe('open');
    expect(thresholdInForce()).toBe(3);
  });

  it('keeps what was restored before the boot, and lets a shutdown hook save it', async () => {
    defaultRegistry.circuit('db').isolate();
    let saved;
    const saver = { onApplicationShutdown: () => (saved = defaultRegistry.snapshot()) };
    const app = await start({ ...appWith(2), providers: [{ provide: 'saver', useValue: saver }] });

    await app.close();

    expect(saved).toMatchObject({ circuits: [{ name: 'db', state: 'isolated' }] });
  });
});

describe('apps that are alive at once', () => {
  it.each([
    { order: [2, 1, 0], thresholds: [3, 2, 9] },
    { order: [0, 1, 2], thresholds: [4, 4, 9] },
    { order: [1, 2, 0], thresholds: [4, 2, 9] },
    { order: [0, 2, 1], thresholds: [4, 3, 9] },
  ])("follow the latest living one's options, closed in the order $order", async (plan) => {
    const apps = [await start(appWith(2)), await start(appWith(3)), await start(appWith(4))];
    const thresholds: number[] = [];
    for (const index of plan.order) {
      await apps[index].close();
      thresholds.push(thresholdInForce());
    }
    expect(thresholds).toEqual(plan.thresholds);
  });

  it('keep their circuits until the last one closes', async () => {
    const [first, second] = [await start(appWith(2)), await start(appWith(3))];
    const circuit = defaultRegistry.circuit('db');
    circuit.isolate();

    await first.close();
    expect(circuit.state).toBe('isolated');
    await second.close();
    expect(circuit.state).toBe('closed');
  });

  it('log each outage once, whichever of them are left', async () => {
    const first = await start(appWith(2));
    await start(appWith(3));
    defaultRegistry.circuit('db').open();
    await first.close();
    defaultRegistry.circuit('db').close();

    expect(logged.map(({ level }) => level)).toEqual(['warn', 'log']);
  });
});

describe('an app in a guarded process', () => {
  it("keeps the environment's dry run, and its own options when the guard is undone", async () => {
    jest.replaceProperty(process, 'env', { CIRCUIT_BREAKER_CIRCUIT_OBSERVE_ONLY: 'true' });
    const undo = protectProcess({ logger: false });
    const app = await start(appWith(2));
    const circuit = defaultRegistry.circuit('db');
    circuit.open();
    expect([await circuit.execute(() => 'ran'), thresholdInForce()]).toEqual(['ran', 2]);

    undo();
    expect(circuit.options).toMatchObject({ observeOnly: false, threshold: 2 });
    await app.close();
    expect(thresholdInForce()).toBe(9);
  });
});

// Last, because an app whose boot failed cannot be closed.
describe('a boot that fails', () => {
  it.each([
    ["a circuit's", { circuit: { threshold: 0 } }],
    ["ofetch's", { circuit: { threshold: 2 }, baseURL: 5 as never }],
  ])('leaves the registry as it was, if %s options were bad', async (_, options) => {
    await rejection(compile({ imports: [CircuitBreakerModule.forRoot(options)] }));
    expect(thresholdInForce()).toBe(9);
    expect(logged).toEqual([]);
  });

  it('does not keep later apps from their own options, their reset or their one log line', async () => {
    const failing = { onModuleInit: () => Promise.reject(new Error('no database')) };
    const doomed = await compile({
      ...appWith(2),
      providers: [{ provide: 'db', useValue: failing }],
    });
    doomed.close = async () => {};
    expect(await rejection(doomed.init())).toEqual(new Error('no database'));

    const app = await start(appWith(3));
    expect(thresholdInForce()).toBe(3);
    expect(logged).toHaveLength(1);
    defaultRegistry.circuit('db').open();
    await app.close();

    expect(defaultRegistry.get('db')?.state).toBe('closed');
  });
});
