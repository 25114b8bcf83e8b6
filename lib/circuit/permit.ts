import type { CircuitContext, Outcome, Verdict } from '../classify/outcome';
import type { Settings } from '../options/settings';
import type { Link } from '../support/linked-list';
import type { CircuitTotals } from './circuit-snapshot';
import { judge } from './judge';
import type { Phase } from './phase';
import type { StateMachine } from './state-machine';

/** Leave to make one call. Settle it with one of its three methods; only the first counts. */
export class Permit {
  /** @internal */
  declare readonly machine: StateMachine;
  /** @internal The phase that admitted the call. */
  declare readonly phase: Phase;
  /** @internal The caller's settings, which judge the outcome. */
  declare readonly settings: Settings;
  /** @internal */
  declare readonly context: CircuitContext;
  /** @internal Where the call is counted. A reset replaces them, and leaves this call out. */
  declare readonly totals: CircuitTotals;
  /** @internal Grows with each permit of a circuit. */
  declare readonly number: number;
  /** @internal Whether the call is in the totals: settled, found slow, or refused in a dry run. */
  declare counted: boolean;
  /** @internal Read from the clock only if something needs it. */
  declare startedAt: number | undefined;
  /** @internal The call's place among those watched for slowness. */
  declare watch: Link | undefined;

  /** @internal */
  constructor(machine: StateMachine, settings: Settings, context: CircuitContext) {
    this.machine = machine;
    this.phase = machine.phase;
    this.settings = settings;
    this.context = context;
    this.totals = machine.totals;
    this.number = ++machine.admitted;
    this.counted = false;
    this.startedAt = undefined;
    this.watch = undefined;
  }

  /** The call succeeded. */
  succeed(): void {
    this.machine.settle(this, 'success', { type: 'result', result: undefined });
  }

  /** The call ended in `error`. That is classified like any other, so a 404 trips nothing. */
  fail(error: unknown): void {
    if (!this.counted) this.settle({ type: 'error', error });
  }

  /** The call says nothing about the dependency: it was never made, or was abandoned. */
  release(): void {
    this.machine.settle(this, 'ignore');
  }

  /** @internal `askedBreak` is the break that the dependency asked for, in milliseconds. */
  settle(outcome: Outcome, askedBreak?: number): Verdict {
    const verdict = judge(this, outcome);
    this.machine.settle(this, verdict, outcome, askedBreak);
    return verdict;
  }
}
