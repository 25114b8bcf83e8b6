import { BrokenCircuitError, CircuitOptionsError, OriginCircuit } from 'ofetch-breaker';
import { registryRig, rig, thrownBy } from '../support/circuit-rig';
import { stubClient } from '../support/stub-client';

const LONGEST = 'n'.repeat(1024);
const TOO_LONG = `${LONGEST}n`;

describe("a circuit's name", () => {
  it('may have 1,024 characters and no more, wherever it comes from', async () => {
    const { registry } = registryRig();
    expect(registry.circuit(LONGEST).name).toBe(LONGEST);
    const errors = [
      thrownBy(() => new OriginCircuit({ name: TOO_LONG })),
      thrownBy(() => registry.circuit(TOO_LONG)),
      await stubClient(registry, { name: () => TOO_LONG })(200),
      await stubClient(registry)(200, { origin: `http://${TOO_LONG}.test` }),
    ];
    for (const error of errors) {
      expect(error).toBeInstanceOf(CircuitOptionsError);
      expect(error.message).toMatch(/^[^]{1,100}at most 1024 characters[^]{1,150}$/);
    }
    expect(registry.size).toBe(1);
  });

  it('may be longer in a stored snapshot, which opens whole', () => {
    const snapshot = rig().registry.snapshot();
    Object.assign(snapshot.circuits[0], { name: TOO_LONG, state: 'isolated' });
    const { registry } = registryRig();
    registry.restore(snapshot);
    expect(registry.circuit(TOO_LONG).state).toBe('isolated');
  });
});

it('a snapshot that asks for 10,000 large windows takes memory only for the calls that it holds', () => {
  const [stored] = rig({ samplingSize: 100_000 }).registry.snapshot().circuits;
  const circuits = Array.from({ length: 10_000 }, (_, index) => ({ ...stored, name: `${index}` }));
  const { registry } = registryRig();
  const before = process.memoryUsage().arrayBuffers;
  registry.restore({ version: 1, circuits });
  expect(process.memoryUsage().arrayBuffers - before).toBeLessThan(10_000_000);
  expect(registry.size).toBe(10_000);
});

it('isolated circuits leave room for two dead origins, which both trip', async () => {
  const { registry } = registryRig({ maxCircuits: 20 });
  const call = stubClient(registry);
  for (let tenant = 0; tenant < 20; tenant++) {
    await call(200, { circuit: { name: `tenant ${tenant}` } });
    registry.get(`tenant ${tenant}`)?.isolate();
  }
  const both = () =>
    Promise.all(['a', 'b'].map((it) => call(503, { origin: `http://${it}.test` })));
  for (let round = 0; round < 5; round++) await both();
  expect(await both()).toEqual(Array(2).fill(expect.any(BrokenCircuitError)));
});
