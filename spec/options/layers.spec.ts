import { BrokenCircuitError, OriginCircuit, type CircuitOptions } from 'ofetch-breaker';
import { fail, failuresToOpen, play, registryRig, rig } from '../support/circuit-rig';
import { ORIGIN, stubClient } from '../support/stub-client';

describe('layers of options', () => {
  it.each([
    [[100], 100],
    [[100, 200], 200],
    [[100, 200, 300], 300],
    [[100, 200, 300, 400], 400],
    [[100, undefined, 300, undefined], 300],
    [[100, undefined, undefined, undefined], 100],
  ])('registry, circuit, client and call naming %j give %i', async (values, expected) => {
    const layer = (index: number) => ({ breakDuration: values[index] });
    const { registry } = registryRig({ circuit: { threshold: 1, ...layer(0) } });
    const circuit = registry.circuit(ORIGIN, layer(1));
    await stubClient(registry, layer(2))(503, { circuit: layer(3) });
    expect(circuit.snapshot()).toMatchObject({ state: 'open', retryAfter: expected });
  });

  it('choose the trip rules together', () => {
    const { registry } = registryRig({ circuit: { failureRatio: 0.5, minimumThroughput: 4 } });
    const circuit = registry.circuit('db', { threshold: 10 });
    play(circuit, '.x.x');
    expect(circuit.state).toBe('open');
  });

  it('do not follow later changes to the object that was passed', () => {
    const options = { threshold: 2, ignoreErrors: [SyntaxError] as ErrorConstructor[] };
    const { registry } = registryRig();
    const circuits = [
      new OriginCircuit(options),
      registry.circuit('db', options),
      registryRig({ circuit: options }).registry.circuit('db'),
    ];
    options.threshold = 9;
    options.ignoreErrors.push(Error);
    registry.configure({});
    expect(circuits.map(failuresToOpen)).toEqual([2, 2, 2]);
  });

  it('reject an option that the object inherits, which a copy would lose', () => {
    class Config implements CircuitOptions {
      get threshold() {
        return 2;
      }
    }
    expect(() => new OriginCircuit(new Config())).toThrow('threshold must be an own property');
  });

  it('may be an instance of a class, or have no prototype', () => {
    class Config {
      threshold = 2;
    }
    for (const options of [new Config(), Object.assign(Object.create(null), new Config())]) {
      expect(failuresToOpen(new OriginCircuit(options))).toBe(2);
    }
  });

  it('are taken up by a client that was made before they changed', async () => {
    const { registry } = registryRig();
    const call = stubClient(registry, { threshold: 1 });
    await call(200);
    registry.configure({ breakDuration: 700 });
    await call(503);
    expect(await call(200)).toMatchObject({ retryAfter: 700 });
  });
});

describe('the callers of one circuit', () => {
  it('share its evidence, and each judges it by its own options', async () => {
    const { registry } = registryRig();
    const patient = stubClient(registry, { threshold: 10 });
    const strict = stubClient(registry, { threshold: 3 });
    for (const call of [strict, patient, patient, patient]) await call(503);
    expect(registry.get(ORIGIN)?.state).toBe('closed');
    await strict(503);
    expect(await patient(200)).toBeInstanceOf(BrokenCircuitError);
  });

  it('each judge their own outcomes, however their calls overlap', async () => {
    const { registry } = registryRig();
    const picky = stubClient(registry, { shouldHandle: () => true });
    await Promise.all([picky(200), stubClient(registry)(200), picky(200)]);
    expect(registry.get(ORIGIN)?.snapshot()).toMatchObject({ calls: 3, failures: 2 });
  });

  it('each hear of the transitions that they caused', async () => {
    const { registry, clock } = registryRig({ circuit: { threshold: 1 } });
    const heard: string[] = [];
    const [first, second] = ['first', 'second'].map((caller) =>
      stubClient(registry, {
        onOpened: () => heard.push(`${caller} opened`),
        onHalfOpened: () => heard.push(`${caller} halfOpened`),
        onClosed: () => heard.push(`${caller} closed`),
      }),
    );
    await Promise.all([first(503), second(200)]);
    clock.advance(5000);
    await second(200);
    expect(heard).toEqual(['first opened', 'second halfOpened', 'second closed']);
  });

  it("leave a transition by hand to the latest caller's options", async () => {
    const [{ registry }, earlier, latest] = [registryRig(), jest.fn(), jest.fn()];
    await stubClient(registry, { onOpened: earlier })(200);
    await stubClient(registry, { onOpened: latest })(200);
    registry.configure({ breakDuration: 700 });
    registry.get(ORIGIN)?.open();
    expect(earlier).not.toHaveBeenCalled();
    expect(latest.mock.calls).toMatchObject([[{ breakDuration: 700 }]]);
  });

  it('keep the state when each request has a client of its own', async () => {
    const { registry, errors } = registryRig();
    const request = () => stubClient(registry, { samplingSize: 3, onOpened() {} })(503);
    expect([await request(), await request(), await request()]).toEqual([503, 503, 503]);
    expect(await request()).toBeInstanceOf(BrokenCircuitError);
    expect(errors).toEqual([]);
  });
});

describe("a circuit's own options", () => {
  it('are replaced whole by registry.circuit(), which keeps the state', () => {
    const { circuit, registry } = rig({ threshold: 9, breakDuration: 700 });
    fail(circuit, 2);
    expect(registry.circuit('db', { threshold: 3 })).toBe(circuit);
    expect(failuresToOpen(circuit)).toBe(1);
    expect(circuit.options.breakDuration).toBe('auto');
  });

  it('stay when registry.circuit() is given none, and go when it is given {}', () => {
    const { registry } = rig({ threshold: 2 });
    expect(failuresToOpen(registry.circuit('db'))).toBe(2);
    registry.reset();
    expect(failuresToOpen(registry.circuit('db', {}))).toBe(5);
  });
});
