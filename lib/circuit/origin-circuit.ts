import type { CircuitContext } from '../classify/outcome';
import type { CircuitOptions } from '../options/circuit-options';
import {
  ANYTHING,
  DURATION,
  DURATION_OR_ZERO,
  FUNCTION,
  having,
  NAME,
  problemsIn,
  problemsWith,
  rejectProblems,
} from '../support/rules';
import { Settings } from '../options/settings';
import { CIRCUIT_RULES, layerProblems } from '../options/validate';
import { rejectLater } from '../support/reject-later';
import { snapshotOf, type CircuitSnapshot } from './circuit-snapshot';
import { guardedCall, type ExecuteOptions } from './guarded-call';
import { LoneHost } from './lone-host';
import type { Permit } from './permit';
import type { CircuitState } from './phase';
import type { StateMachine } from './state-machine';
import { close, isolate, open } from './transitions';

const RULES = { ...CIRCUIT_RULES, name: NAME };
const CALL_RULES = {
  signal: having('addEventListener', 'an AbortSignal'),
  timeout: DURATION,
  fallback: FUNCTION,
  data: ANYTHING,
};
const NO_OPTIONS = {};
const DEFAULT_SETTINGS = new Settings();

/** The circuit of one dependency. It stops calls for a break when that fails, then probes it once. */
export class OriginCircuit {
  /** @internal */
  readonly machine: StateMachine;

  /** @throws CircuitOptionsError with every problem of `options`. */
  constructor(options?: CircuitOptions);
  /** @internal The face of a circuit that a registry made. */
  constructor(options: undefined, machine: StateMachine);
  constructor(options: CircuitOptions = NO_OPTIONS, machine?: StateMachine) {
    this.machine = machine ?? loneMachine(options);
  }

  /** The name that errors, events and snapshots give this circuit. */
  get name(): string {
    return this.machine.name;
  }

  /** `'closed'`, `'open'`, `'half-open'` or `'isolated'`. It stays `'open'` until a call probes it. */
  get state(): CircuitState {
    return this.machine.phase.state;
  }

  /** The latest failure since the circuit last closed, in at most 200 characters. */
  get lastHandled(): string | undefined {
    return this.machine.evidence.lastHandled;
  }

  /** Runs `fn` if the circuit admits it, and counts how it ends. Never throws: it rejects. */
  execute<Result, Fallback = never, Data = unknown>(
    fn: (context: CircuitContext<Data>) => Result | PromiseLike<Result>,
    options?: ExecuteOptions<Fallback, Data>,
  ): Promise<Result | Fallback> {
    try {
      if (options !== undefined || typeof fn !== 'function') checkCall(fn, options);
    } catch (error) {
      return rejectLater(error);
    }
    return guardedCall(this.machine, undefined, fn, options ?? NO_OPTIONS);
  }

  /** `fn` behind `execute`, called with the wrapper's own arguments and `this`. */
  wrap<This, Args extends unknown[], Result, Fallback = never>(
    fn: (this: This, ...args: Args) => Result | PromiseLike<Result>,
    options?: ExecuteOptions<Fallback>,
  ): (this: This, ...args: Args) => Promise<Result | Fallback> {
    checkCall(fn, options);
    const { machine } = this;
    const fixed = { ...options };
    return function (...args) {
      return guardedCall(machine, undefined, () => fn.apply(this, args), fixed);
    };
  }

  /**
   * A permit for a call that is not one promise, such as a stream. Settle it when the call ends.
   *
   * @throws BrokenCircuitError if the circuit refuses.
   */
  acquire(): Permit {
    const permit = this.machine.admit({ name: this.name }, undefined, false);
    if (permit instanceof Error) throw permit;
    return permit;
  }

  /** Refuses every call until `close()`. */
  isolate(): void {
    isolate(this.machine, 'hand');
  }

  /** Ends a break or an isolation, and clears the evidence. */
  close(): void {
    close(this.machine, 'hand');
  }

  /** Starts a break of `ms` milliseconds, by default the usual one. An isolated circuit stays so. */
  open(ms?: number): void {
    if (ms !== undefined) rejectProblems(problemsWith('ms', ms, DURATION_OR_ZERO));
    open(this.machine, 'hand', ms);
  }

  /** The circuit's state and counts, as plain JSON. */
  snapshot(): CircuitSnapshot {
    return snapshotOf(this.machine);
  }

  /** `snapshot()`, so that a circuit can go straight into a response or a log. */
  toJSON(): CircuitSnapshot {
    return this.snapshot();
  }
}

function loneMachine(options: CircuitOptions): StateMachine {
  rejectProblems(layerProblems(options, RULES));
  const { name = 'default', ...layer } = options;
  const settings = Object.keys(layer).length > 0 ? DEFAULT_SETTINGS.with(layer) : DEFAULT_SETTINGS;
  const host = new LoneHost(name, settings);
  layer.stateProvider?.serve(host, name);
  host.machine.setup.use(undefined);
  return host.machine;
}

function checkCall(fn: unknown, options: unknown = NO_OPTIONS): void {
  if (typeof fn !== 'function') throw new TypeError(problemsWith('fn', fn, FUNCTION)[0]);
  rejectProblems(problemsIn(options, CALL_RULES));
}
