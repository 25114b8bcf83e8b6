import { CircuitOptionsError, ManualClock, type CircuitOptions } from 'ofetch-breaker';
import { fail, registryRig, rig, succeed } from '../support/circuit-rig';
import { ORIGIN, stubClient } from '../support/stub-client';

/** A circuit that holds two calls, and a way to call it once as a new client with these options. */
function shared(options?: CircuitOptions) {
  const parts = registryRig({ circuit: options });
  const circuit = parts.registry.circuit(ORIGIN);
  succeed(circuit, 2);
  return {
    ...parts,
    circuit,
    callAs: (caller: CircuitOptions, status = 200) => stubClient(parts.registry, caller)(status),
    calls: () => circuit.snapshot().calls,
    problems: () => parts.errors.flatMap((error) => (error as CircuitOptionsError).problems),
  };
}

describe("a circuit's one window", () => {
  const changes: [CircuitOptions, CircuitOptions, number][] = [
    [{}, { samplingDuration: 1000 }, 0],
    [{}, { samplingSize: 5 }, 0],
    [{ samplingSize: 5 }, { samplingSize: 6 }, 0],
    [{ samplingSize: 5 }, {}, 0],
    [{}, { samplingDuration: 10_000, threshold: 9 }, 2],
    [{ samplingSize: 5 }, { samplingSize: 5, samplingDuration: 1000 }, 2],
  ];

  it.each(changes)('from %j to %j by registry.circuit() keeps %i calls', (from, to, kept) => {
    const { circuit, registry } = rig(from);
    succeed(circuit, 2);
    expect(registry.circuit('db', to).snapshot().calls).toBe(kept);
  });

  it.each(changes)('from %j to %j by configure() keeps %i calls', (from, to, kept) => {
    const { registry, calls } = shared(from);
    registry.configure(to);
    expect(calls()).toBe(kept);
  });

  it('does not end a break when it changes', () => {
    const { circuit, registry } = rig({ threshold: 1, breakDuration: 5000 });
    fail(circuit);
    registry.circuit('db', { samplingSize: 5 });
    expect(circuit.snapshot()).toMatchObject({ state: 'open', retryAfter: 5000 });
  });

  it('goes to the first client that names a size, for every caller', async () => {
    const { circuit, callAs, calls, errors } = shared({ samplingSize: 50 });
    await callAs({ threshold: 9 });
    await callAs({ samplingSize: 3 });
    expect(calls()).toBe(1);
    succeed(circuit, 9);
    expect([calls(), errors]).toEqual([3, []]);
  });

  it('goes to the first client that names a duration, for every caller', async () => {
    const { circuit, clock, callAs, calls, errors } = shared({ samplingDuration: 50_000 });
    await callAs({ samplingDuration: 1000 });
    succeed(circuit);
    expect(calls()).toBe(2);
    clock.advance(1000);
    expect([calls(), errors]).toEqual([0, []]);
  });

  it("goes to a client's duration over the registry's size", async () => {
    const { circuit, clock, callAs, calls, errors } = shared({ samplingSize: 50 });
    await callAs({ samplingDuration: 1000 });
    expect([calls(), circuit.options.samplingSize]).toEqual([1, undefined]);
    clock.advance(1000);
    expect([calls(), errors]).toEqual([0, []]);
  });

  it.each([
    [{ samplingSize: 5 }, { samplingSize: 6 }, /^samplingSize 6 .*samplingSize 5$/],
    [{ samplingSize: 5 }, { samplingDuration: 60 }, /^samplingDuration 60 .*samplingSize 5$/],
    [{ samplingDuration: 50 }, { samplingSize: 6 }, /^samplingSize 6 .*samplingDuration 50$/],
    [{ samplingDuration: 50 }, { samplingDuration: 60 }, /^samplingDuration 60 .*Duration 50$/],
  ])('stays %j when later clients ask for %j, and says so once', async (first, later, text) => {
    const { registry, callAs, calls, errors, problems } = shared();
    const listener = jest.fn();
    registry.on('error', listener);
    for (const caller of [first, later, first, later]) await callAs(caller);
    expect(calls()).toBe(4);
    expect(errors).toEqual([expect.any(CircuitOptionsError)]);
    expect(problems()).toEqual([expect.stringMatching(text)]);
    expect(problems()[0]).toContain(ORIGIN);
    expect(listener.mock.lastCall[0].context).toEqual({ name: ORIGIN });
  });

  it.each([{ samplingSize: 3 }, { samplingDuration: 60 }])(
    'is taken from a client by a change to %j, and the client told once',
    async (shape) => {
      const { registry, callAs, calls, problems } = shared();
      await callAs({ samplingSize: 5 });
      registry.configure(shape);
      expect(calls()).toBe(0);
      await callAs({ samplingSize: 5 });
      expect(calls()).toBe(1);
      expect(problems()).toEqual([expect.stringMatching(/^samplingSize 5 has no effect/)]);
    },
  );

  it('stays with a client through changes that name no window', async () => {
    const { registry, callAs, calls, errors } = shared({ samplingDuration: 60 });
    await callAs({ samplingSize: 5 });
    registry.configure({ samplingDuration: 60, threshold: 9 });
    registry.configure({});
    expect([calls(), errors]).toEqual([1, []]);
  });

  it('is still free for the first client after a change', async () => {
    const { registry, callAs, calls, errors } = shared();
    await callAs({ clock: new ManualClock() });
    registry.configure({ samplingSize: 9 });
    for (let call = 0; call < 3; call++) await callAs({ samplingSize: 2 });
    expect([calls(), errors]).toEqual([2, []]);
  });

  it('has no quarrel with a duration that a size makes idle', async () => {
    const { callAs, errors } = shared();
    await callAs({ samplingSize: 5, samplingDuration: 50 });
    expect(errors).toEqual([]);
  });

  it('reports 20 disagreements at most, when every client asks for something else', async () => {
    const { callAs, errors } = shared();
    for (let size = 2; size < 40; size++) await callAs({ samplingSize: size });
    expect(errors).toHaveLength(20);
  });
});

describe("a circuit's one clock", () => {
  it('goes to the first client that names one, and leaves the window unclaimed', async () => {
    const { callAs, calls, problems } = shared({ breakDuration: 5000, threshold: 1 });
    const [first, second] = [new ManualClock(), new ManualClock()];
    await callAs({ clock: first });
    await callAs({ samplingSize: 5 }, 503);
    expect([calls(), problems()]).toEqual([1, []]);
    second.advance(5000);
    expect(await callAs({ clock: second })).toMatchObject({ retryAfter: 5000 });
    first.advance(5000);
    expect(await callAs({ clock: first })).toBe(200);
    expect(problems()).toEqual([expect.stringMatching(/^another clock has no effect/)]);
  });

  it.each([false, true])(
    "is free for the next test's client after reset(), configured: %p",
    async (configures) => {
      const { registry, callAs, errors } = shared({ threshold: 1 });
      for (const clock of [new ManualClock(), new ManualClock()]) {
        registry.reset();
        if (configures) registry.configure({ threshold: 1 });
        await callAs({ clock }, 503);
        clock.advance(5000);
        expect(await callAs({ clock })).toBe(200);
      }
      expect(errors).toEqual([]);
    },
  );
});
