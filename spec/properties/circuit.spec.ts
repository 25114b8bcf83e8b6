import fc from 'fast-check';
import { ProbeLease, type CircuitOptions, type CircuitState } from 'ofetch-breaker';
import { throwing } from '../support/circuit-rig';
import { CircuitModel, type ModelCall } from './circuit-model';
import { anyOptions, anyScript, Player, runs, take, type Step } from './circuit-scripts';

const bug = throwing(new Error('bug'));
const EVENTS = ['opened', 'halfOpened', 'closed', 'refused', 'settled'] as const;

/** Plays a step on the model. Returns what the refusal must hold, if the step was refused. */
function predict(model: CircuitModel, flying: ModelCall[], step: Step) {
  if (step.do === 'start') {
    const call = model.start(step.by === 'execute' ? 'timed' : 'untimed');
    if (!call) return { retryAfter: model.retryAfter };
    if (step.endsAtOnce) model.end(call, step.endsAtOnce);
    else flying.push(call);
  } else if (step.do === 'end') {
    const call = take(flying, step.which);
    if (call) model.end(call, step.ending);
  } else if (step.do === 'wait') model.now += step.ms;
  else if (step.do === 'open') model.open(step.ms);
  else model[step.do]();
  return undefined;
}

describe('under any interleaving of calls, late results, time and manual control', () => {
  it('a circuit does what the model does, whether or not all its callbacks throw', async () => {
    const reached = new Set<string>();
    const property = fc.asyncProperty(anyOptions, anyScript, fc.boolean(), async (...input) => {
      const [options, script, throws] = input;
      const [model, flying, events] = [new CircuitModel(options), [], [] as string[]];
      const player = new Player({
        ...options,
        breakDurationGenerator: ({ halfOpenAttempts }) => options.breakDuration + halfOpenAttempts,
        ...(throws && { onOpened: bug, onHalfOpened: bug, onClosed: bug, shouldHandle: bug }),
      });
      const { registry } = player.rig;
      if (throws) for (const event of EVENTS) registry.on(event, bug);
      registry.on('opened', ({ breakDuration }) => events.push(`opened ${breakDuration}`));
      for (const event of ['halfOpened', 'closed'] as const) {
        registry.on(event, () => events.push(event));
      }

      const [actual, expected]: unknown[][] = [[], []];
      for (const step of script) {
        const before = model.state;
        const refusal = (await player.play(step)) as { retryAfter?: number } | undefined;
        const { state, retryAfter, calls, failures, totals } = player.circuit.snapshot();
        actual.push([refusal && { retryAfter: refusal.retryAfter }, state, retryAfter]);
        actual.push([{ calls, failures }, totals, events.splice(0)]);
        expected.push([predict(model, flying, step), model.state, model.retryAfter]);
        expected.push([model.window, { ...model.totals }, model.events.splice(0)]);
        reached.add(`${before} > ${model.state} by ${step.do}`);
      }
      expect(JSON.stringify(actual, null, 1)).toBe(JSON.stringify(expected, null, 1));
    });
    await fc.assert(property, runs(500));

    // Scripts that never left the closed state would prove nothing.
    expect([...reached]).toEqual(
      expect.arrayContaining([
        'closed > open by end',
        'open > half-open by start',
        'half-open > open by end',
        'half-open > closed by end',
        'half-open > isolated by isolate',
        'isolated > closed by close',
      ]),
    );
  });
});

describe('when callbacks also call back into the circuit', () => {
  const reactions = fc.array(
    fc.constantFrom('nothing', 'throw', 'open', 'open(0)', 'isolate', 'close', 'succeed', 'fail'),
    { maxLength: 12 },
  );

  /** A player whose callbacks each do the next thing on a list. */
  function meddled(options: CircuitOptions, list: string[]) {
    const pending = [...list];
    const react = () => {
      const reaction = pending.shift();
      if (reaction === 'throw') bug();
      if (reaction === 'open(0)') player.circuit.open(0);
      if (reaction === 'open' || reaction === 'isolate' || reaction === 'close') {
        player.circuit[reaction]();
      }
      if (reaction === 'succeed' || reaction === 'fail') player.circuit.acquire()[reaction]('down');
    };
    const player = new Player({
      ...options,
      onOpened: react,
      onHalfOpened: react,
      onClosed: react,
    });
    return { player, stopMeddling: () => pending.splice(0) };
  }

  const forAny = (check: (run: ReturnType<typeof meddled>, script: Step[]) => Promise<void>) =>
    fc.assert(
      fc.asyncProperty(anyOptions, anyScript, reactions, (options, script, list) =>
        check(meddled({ ...options, observeOnly: false }, list), script),
      ),
      runs(150),
    );

  it('nothing runs while it is open or isolated, and at most one lease is unexpired', () =>
    forAny(async ({ player }, script) => {
      const { circuit } = player;
      const [ranIn, leases] = [new Set<CircuitState>(), [] as ProbeLease[]];
      let mostLeases = 0;
      for (const step of script) {
        if (step.do !== 'start' || step.endsAtOnce) await player.play(step);
        else if (step.by === 'execute') {
          await circuit.execute(() => ranIn.add(circuit.state)).catch(() => {});
        } else {
          try {
            const permit = circuit.acquire();
            ranIn.add(circuit.state);
            if (permit instanceof ProbeLease) leases.push(permit);
            player.flying.push((ending) => permit[ending === 'success' ? 'succeed' : 'fail'](0));
          } catch {
            // Refused.
          }
        }
        mostLeases = Math.max(mostLeases, leases.filter(({ remaining }) => remaining > 0).length);
      }
      expect(['closed', 'half-open']).toEqual(expect.arrayContaining([...ranIn]));
      expect(mostLeases).toBeLessThanOrEqual(1);
    }));

  it('events follow the state diagram, and the last one heard is the state', () =>
    forAny(async ({ player }, script) => {
      const { registry } = player.rig;
      const ALLOWED = [
        /^(closed|half-open) > open$/,
        /^open > half-open$/,
        /^half-open > closed$/,
        /^(closed|open|half-open) > (open|isolated) by hand$/,
        /^(open|half-open|isolated) > closed by hand$/,
      ];
      const wrong: string[] = [];
      let heard = 'closed';
      const hear = (state: CircuitState, manual: boolean) => {
        const arrow = `${heard} > ${state}${manual ? ' by hand' : ''}`;
        if (!ALLOWED.some((pattern) => pattern.test(arrow))) wrong.push(arrow);
        heard = state;
      };
      registry.on('opened', ({ breakDuration, manual }) =>
        hear(breakDuration === Infinity ? 'isolated' : 'open', manual),
      );
      registry.on('halfOpened', () => hear('half-open', false));
      registry.on('closed', ({ manual }) => hear('closed', manual));
      for (const step of script) {
        await player.play(step);
        if (heard !== player.circuit.state) wrong.push(`${heard} is not ${player.circuit.state}`);
      }
      expect(wrong).toEqual([]);
    }));

  it('a healthy dependency ends closed from any state but isolated, though old calls hang', () =>
    forAny(async ({ player, stopMeddling }, script) => {
      for (const step of script) await player.play(step);
      stopMeddling();
      const wasIsolated = player.circuit.state === 'isolated';
      // One round for hung calls to open it, and one for each probe. A round outlasts any wait.
      for (let round = 0; round < 4; round++) {
        await player.play({ do: 'wait', ms: 100 });
        await player.play({ do: 'start', by: 'execute', endsAtOnce: 'success' });
      }
      expect(player.circuit.state).toBe(wasIsolated ? 'isolated' : 'closed');
    }));
});
