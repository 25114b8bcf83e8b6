import type { CircuitContext } from '../classify/outcome';
import type { Settings } from '../options/settings';
import { Permit } from './permit';
import type { StateMachine } from './state-machine';

/**
 * The permit of a half-open circuit's probe. It blocks other calls until it is settled or
 * `probeTimeout` has passed. An expired lease still counts, if it is the first to settle.
 */
export class ProbeLease extends Permit {
  /** @internal */
  expiresAt: number;

  /** @internal */
  constructor(machine: StateMachine, settings: Settings, context: CircuitContext) {
    super(machine, settings, context);
    this.expiresAt = machine.now() + settings.get('probeTimeout');
  }

  /** For how many more milliseconds this lease blocks the next probe; 0 when it no longer does. */
  get remaining(): number {
    const { phase } = this.machine;
    if (phase.state !== 'half-open' || phase.lease !== this) return 0;
    return Math.max(0, this.expiresAt - this.machine.now());
  }
}
