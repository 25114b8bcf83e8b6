import { inspect } from 'node:util';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { ManualControl, OriginCircuit } from 'ofetch-breaker';
import { fail, hang, registryRig, throwing } from '../support/circuit-rig';
import { stubClient } from '../support/stub-client';

setFlagsFromString('--expose-gc');
const collect: () => void = runInNewContext('gc');

/** How many of the objects that `use` returns are still reachable afterwards. */
async function survivors(use: () => object[] | Promise<object[]>) {
  const references = await (async () => (await use()).map((object) => new WeakRef(object)))();
  // A WeakRef holds its target until the end of the task that made it.
  await new Promise(setImmediate);
  collect();
  return references.filter((reference) => reference.deref()).length;
}

describe('a circuit that is logged', () => {
  it('shows nothing of the calls in flight, and nor does its registry or a permit', () => {
    const { registry } = registryRig();
    const circuit = registry.circuit('db');
    hang(circuit, { data: { password: 'hunter2' }, traits: { tenant: 'hunter2' } });
    const shown = inspect([circuit, registry, circuit.acquire()], {
      depth: null,
      showHidden: true,
    });
    expect(circuit.explain().inFlight).toBe(2);
    expect(shown).toContain("'db'");
    expect(shown).not.toContain('hunter2');
  });
});

describe('what is kept alive', () => {
  it('a circuit keeps neither the error that opened it nor the data of that call', async () => {
    const circuit = new OriginCircuit({ threshold: 1, slowCallDuration: 60_000 });
    const kept = await survivors(async () => {
      const [error, data] = [new Error('down'), {}];
      await circuit.execute(throwing(error), { data }).catch(() => {});
      return [error, data];
    });
    expect([kept, circuit.state]).toEqual([0, 'open']);
  });

  it('a circuit keeps the options of its latest caller alone, of a client for each request', async () => {
    const { registry } = registryRig();
    const kept = await survivors(async () => {
      const callbacks = Array.from({ length: 20 }, () => () => {});
      for (const onOpened of callbacks) await stubClient(registry, { onOpened })(200);
      return callbacks.slice(0, -1);
    });
    expect([kept, registry.size]).toEqual([0, 1]);
  });

  it("a circuit does not keep the options of the call that set its client's window", async () => {
    const call = stubClient(registryRig().registry, { samplingDuration: 5000 });
    const kept = await survivors(async () => {
      const onOpened = () => {};
      await call(200, { circuit: { onOpened } });
      await call(200);
      return [onOpened];
    });
    expect([kept, await call(200)]).toEqual([0, 200]);
  });

  it('a control keeps none of its circuits, and works when they are gone', async () => {
    const manualControl = new ManualControl();
    const kept = await survivors(() => {
      const onOpened = () => {};
      new OriginCircuit({ manualControl, onOpened });
      return [onOpened];
    });
    const circuit = new OriginCircuit({ manualControl });
    manualControl.isolate();
    expect([kept, circuit.state]).toEqual([0, 'isolated']);
  });

  it('lastHandled does not keep the long message that it was cut from', () => {
    const heap = () => (collect(), process.memoryUsage().heapUsed);
    const circuits = Array.from(
      { length: 20 },
      () => new OriginCircuit({ describeFailure: (it) => String(it['error']) }),
    );
    const before = heap();
    for (const circuit of circuits) fail(circuit, 1, 'x'.repeat(1_000_000));
    expect(heap() - before).toBeLessThan(10_000_000);
    expect(circuits[0].lastHandled).toHaveLength(200);
  });
});
