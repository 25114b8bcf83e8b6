import { Logger } from '@nestjs/common';
import type { Cause, CircuitObserver } from '../circuit/circuit-observer';
import type { StateMachine } from '../circuit/state-machine';
import { quote } from './shown-text';

interface Outage {
  readonly began: number;
  readonly refusedBefore: number;
  isolated: boolean;
}

/** Tells Nest's `Logger` when an outage starts and when it ends, and nothing of the probes between. */
export class OutageLog implements CircuitObserver {
  readonly #logger = new Logger('CircuitBreaker');
  readonly #outages = new WeakMap<StateMachine, Outage>();

  changed(machine: StateMachine, cause: Cause): void {
    const { state } = machine.phase;
    const outage = this.#outages.get(machine);
    if (cause === 'restore') {
      this.#outages.delete(machine);
    } else if (state === 'closed') {
      this.#outages.delete(machine);
      this.#write('log', machine, `closed${origin(cause)}${outage ? toll(machine, outage) : ''}`);
    } else if (state === 'isolated' && !outage?.isolated) {
      // News even during an outage, since no probe will end it now.
      this.#outages.set(machine, { ...(outage ?? beginning(machine)), isolated: true });
      this.#write('warn', machine, `isolated${origin(cause)}`);
    } else if (state === 'open' && !outage) {
      this.#outages.set(machine, beginning(machine));
      this.#write('warn', machine, opening(machine, cause));
    }
  }

  /** The app chooses the logger, and one that throws must not break a transition. */
  #write(level: 'log' | 'warn', { name, host }: StateMachine, news: string): void {
    const write = (line: string): void => {
      this.#logger[level](line);
    };
    host.events.guard({ name }, write, `Circuit ${quote(name)} ${news}`);
  }
}

function beginning(machine: StateMachine): Outage {
  return { began: machine.now(), refusedBefore: machine.totals.refused, isolated: false };
}

function opening(machine: StateMachine, cause: Cause): string {
  const settings = machine.setup.latest;
  const dryRun = settings.named.observeOnly ? ' (observeOnly)' : '';
  const { lastHandled } = machine.evidence;
  const reason = cause === 'call' && lastHandled ? `: ${lastHandled}` : '';
  return `opened${origin(cause)} for ${seconds(machine.retryAfter(settings))}${dryRun}${reason}`;
}

function toll(machine: StateMachine, { began, refusedBefore }: Outage): string {
  const refused = machine.totals.refused - refusedBefore;
  return ` after ${seconds(machine.now() - began)}, ${refused} refused`;
}

function origin(cause: Cause): string {
  if (cause === 'call') return '';
  return cause === 'fleet' ? ' by the fleet' : ' by hand';
}

function seconds(ms: number): string {
  return `${Math.round(ms / 10) / 100} s`;
}
