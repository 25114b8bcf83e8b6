import { CircuitBroken, CircuitOptionsError, defaults, ManualClock } from 'ofetch-breaker';
import { fail, failuresToOpen, registryRig, rig, succeed, thrownBy } from '../support/circuit-rig';
import { ORIGIN, stubClient } from '../support/stub-client';

describe('registry.override', () => {
  it("outranks a decorator's options, until it is removed", async () => {
    const { registry } = registryRig();
    class Service {
      @CircuitBroken({ registry, name: 'db', threshold: 3 })
      async call() {
        throw new Error('down');
      }
    }
    const call = () => new Service().call().catch(() => registry.get('db')?.state);
    registry.override('db', { threshold: 50 });
    for (let failure = 0; failure < 10; failure++) expect(await call()).toBe('closed');
    registry.override('db', undefined);
    expect(await call()).toBe('open');
  });

  it("outranks a single call's options, and outlasts the eviction of its circuit", async () => {
    const { registry } = registryRig({ maxCircuits: 1 });
    const call = stubClient(registry);
    await call(200);
    registry.override(ORIGIN, { threshold: 1, breakDuration: 700 });
    await call(200, { origin: 'http://other.test' });
    await call(503, { circuit: { threshold: 9, breakDuration: 1 } });
    expect(registry.get(ORIGIN)?.snapshot()).toMatchObject({ state: 'open', retryAfter: 700 });
  });

  it('merges with the overrides before it, and undefined removes one option', () => {
    const { circuit, registry } = rig({ threshold: 2, breakDuration: 100 });
    registry.override('db', { threshold: 7 });
    registry.override('db', { breakDuration: 700 });
    expect(circuit.options).toMatchObject({ threshold: 7, breakDuration: 700 });
    registry.override('db', { threshold: undefined });
    expect(circuit.options).toMatchObject({ threshold: 2, breakDuration: 700 });
  });

  it("puts breakDuration in the place of a lower layer's generator", () => {
    const { circuit, registry } = rig({ breakDurationGenerator: () => 60_000 });
    registry.override('db', { breakDuration: 700 });
    failuresToOpen(circuit);
    expect(circuit.snapshot().retryAfter).toBe(700);
  });

  it('takes the window from a client without complaint, and gives it back', async () => {
    const { registry, errors } = registryRig();
    const call = stubClient(registry, { samplingSize: 3 });
    await call(200);
    registry.override(ORIGIN, { samplingDuration: 1000 });
    const circuit = registry.get(ORIGIN)!;
    for (let count = 0; count < 5; count++) await call(200);
    expect([circuit.snapshot().calls, circuit.options.samplingSize]).toEqual([5, undefined]);
    registry.override(ORIGIN, undefined);
    expect([circuit.options.samplingSize, errors]).toEqual([3, []]);
  });

  it('keeps the state, and reaches no other circuit', () => {
    const { circuit, registry } = rig({ threshold: 9 });
    fail(circuit, 2);
    registry.override('db', { threshold: 3 });
    expect([failuresToOpen(circuit), failuresToOpen(registry.circuit('other'))]).toEqual([1, 5]);
  });

  it.each([
    ['db', { threshold: 0 }],
    ['db', { clock: new ManualClock() }],
    ['db', null],
    ['', {}],
  ])('rejects %p with %p, and changes nothing', (name, options) => {
    const { circuit, registry } = rig();
    registry.override('db', { threshold: 2 });
    expect(thrownBy(() => registry.override(name, options as never))).toBeInstanceOf(
      CircuitOptionsError,
    );
    expect(circuit.options.threshold).toBe(2);
  });
});

describe('circuit.options', () => {
  it("shows the defaults under every layer, with the latest client's but not one call's", async () => {
    const { registry, clock } = registryRig({ circuit: { probeTimeout: 900 } });
    await stubClient(registry, { name: 'api', threshold: 3 })(200, {
      circuit: { observeOnly: true },
    });
    const { options } = registry.get('api')!;
    expect(options).toEqual({ ...defaults(), probeTimeout: 900, threshold: 3, clock });
    expect(Object.isFrozen(options)).toBe(true);
  });

  it("shows the layers' ignoreErrors added up, and all of them apply", async () => {
    const { registry } = registryRig({ circuit: { ignoreErrors: [SyntaxError] } });
    const isBusiness = (error: unknown) => error === 'sold out';
    const circuit = registry.circuit('db', { ignoreErrors: [isBusiness] });
    expect(circuit.options.ignoreErrors).toEqual([SyntaxError, isBusiness]);
    for (const error of [new SyntaxError(), 'sold out', 'down']) fail(circuit, 1, error);
    succeed(circuit);
    expect(circuit.snapshot().totals).toMatchObject({ ignored: 2, failure: 1 });
  });
});
