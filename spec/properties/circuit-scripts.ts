import fc from 'fast-check';
import { ManualControl, type CircuitOptions, type OriginCircuit } from 'ofetch-breaker';
import { registryRig } from '../support/circuit-rig';
import type { Ending, ModelOptions } from './circuit-model';

/** The same runs every time. For a longer search, set `PROPERTY_SEED` and `PROPERTY_RUNS`. */
export const runs = (numRuns: number) => ({
  seed: Number(process.env.PROPERTY_SEED ?? 20_270_102),
  numRuns: Number(process.env.PROPERTY_RUNS ?? numRuns),
});

/** One bucket of the window. The clock moves in these, so that the model needs no buckets. */
const TICK = 10;
const ticks = (min: number, max: number) => fc.integer({ min, max }).map((count) => count * TICK);
const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { nil: undefined, freq: 2 });

export const anyOptions: fc.Arbitrary<ModelOptions> = fc
  .record({
    threshold: fc.constantFrom(undefined, 1, 2, 3, 'auto' as const, false as const),
    failureRatio: maybe(fc.constantFrom(0, 0.25, 0.5, 0.6, 1)),
    minimumThroughput: maybe(fc.integer({ min: 2, max: 6 })),
    samplingSize: maybe(fc.integer({ min: 2, max: 6 })),
    samplingDuration: fc.constant(10 * TICK),
    breakDuration: ticks(1, 4),
    successThreshold: fc.integer({ min: 1, max: 3 }),
    probeTimeout: ticks(1, 5),
    slowCallDuration: fc.oneof(fc.constant(false as const), ticks(1, 8)),
    observeOnly: fc.constantFrom(false, false, false, true),
  })
  // The end of a dry run counts for nothing, so it is not promised to be a moment that finds slow calls.
  .map((options) =>
    options.observeOnly ? { ...options, slowCallDuration: false as const } : options,
  )
  // With none of these the self-tuning rule runs, which has properties of its own.
  .filter(
    (it) =>
      typeof it.threshold === 'number' ||
      it.threshold === false ||
      (it.failureRatio ?? it.minimumThroughput ?? it.samplingSize) !== undefined,
  );

export type Step =
  | { do: 'start'; by: 'execute' | 'acquire'; endsAtOnce?: Ending }
  | { do: 'end'; which: number; ending: Ending }
  | { do: 'wait'; ms: number }
  | { do: 'open'; ms?: number }
  | { do: 'isolate' | 'close'; by: 'circuit' | 'control' };

const ending = fc.constantFrom<Ending>('success', 'success', 'failure', 'failure', 'ignored');
const kind = fc.constant;
const caller = fc.constantFrom('execute', 'acquire');
const hand = fc.constantFrom('circuit', 'control');
const steps: [number, fc.Arbitrary<Step>][] = [
  [24, fc.record({ do: kind('start'), by: caller, endsAtOnce: maybe(ending) })],
  [12, fc.record({ do: kind('end'), which: fc.nat(5), ending })],
  [10, fc.record({ do: kind('wait'), ms: fc.oneof(ticks(1, 3), ticks(1, 12)) })],
  [1, fc.record({ do: kind('open'), ms: maybe(ticks(0, 4)) })],
  [1, fc.record({ do: kind('isolate'), by: hand })],
  [2, fc.record({ do: kind('close'), by: hand })],
];

export const anyScript = fc.array(
  fc.oneof(...steps.map(([weight, arbitrary]) => ({ weight, arbitrary }))),
  { maxLength: 80, size: 'max' },
);

class Ignored extends Error {}
const ERRORS = { failure: new Error('down'), ignored: new Ignored() };

/** A real circuit that follows a script. */
export class Player {
  readonly rig = registryRig();
  readonly control = new ManualControl();
  readonly circuit: OriginCircuit;
  /** The ways to end each call that ran and is still in flight, oldest first. */
  readonly flying: ((ending: Ending) => unknown)[] = [];

  constructor(options: CircuitOptions) {
    this.circuit = this.rig.registry.circuit('db', {
      ...options,
      manualControl: this.control,
      ignoreErrors: [Ignored],
    });
  }

  /** Resolves to the refusal, if the step was a call and did not run. */
  async play(step: Step): Promise<unknown> {
    if (step.do === 'start') {
      const before = this.flying.length;
      const refusal = await (step.by === 'execute' ? this.#execute() : this.#acquire());
      if (this.flying.length === before) return refusal;
      if (step.endsAtOnce) await this.flying.pop()?.(step.endsAtOnce);
    } else if (step.do === 'end') await take(this.flying, step.which)?.(step.ending);
    else if (step.do === 'wait') this.rig.clock.advance(step.ms);
    else if (step.do === 'open') this.circuit.open(step.ms);
    else this[step.by][step.do]();
    return undefined;
  }

  #execute() {
    let ran = false;
    const got = this.circuit
      .execute(() => {
        ran = true;
        return new Promise((resolve, reject) => {
          this.flying.push(async (ending) => {
            const value = ending === 'success' ? 'result' : ERRORS[ending];
            (ending === 'success' ? resolve : reject)(value);
            if ((await got) !== value) throw new Error('A caller did not get its own ending');
          });
        });
      })
      .catch((error: unknown) => error);
    return ran ? undefined : got;
  }

  #acquire() {
    try {
      const permit = this.circuit.acquire();
      this.flying.push((ending) => {
        if (ending === 'success') permit.succeed();
        else if (ending === 'failure') permit.fail(ERRORS.failure);
        else permit.release();
      });
      return undefined;
    } catch (error) {
      return error;
    }
  }
}

/** Removes and returns one member of a list, whatever number is given. */
export function take<T>(list: T[], which: number): T | undefined {
  return list.splice(which % list.length, 1)[0];
}
