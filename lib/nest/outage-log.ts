import { Logger } from '@nestjs/common';
import type { CircuitObserver } from '../circuit/circuit-host';
import type { Cause } from '../circuit/trigger';
import type { OriginCircuit } from '../circuit/origin-circuit';
import { callSafely } from '../support/call-safely';
import { quote } from './shown-text';

interface Outage {
  readonly began: number;
  readonly refusedBefore: number;
  isolated: boolean;
}

/** Tells Nest's `Logger` when an outage starts and when it ends, and nothing of the probes between. */
export class OutageLog implements CircuitObserver {
  readonly #logger = new Logger('CircuitBreaker');
  readonly #outages = new WeakMap<OriginCircuit, Outage>();

  changed(circuit: OriginCircuit, cause: Cause): void {
    const { state } = circuit.phase;
    const outage = this.#outages.get(circuit);
    if (cause === 'restore') {
      this.#outages.delete(circuit);
    } else if (state === 'closed') {
      this.#outages.delete(circuit);
      this.#write('log', circuit, `closed${origin(cause)}${outage ? toll(circuit, outage) : ''}`);
    } else if (state === 'isolated' && !outage?.isolated) {
      // News even during an outage, since no probe will end it now.
      this.#outages.set(circuit, { ...(outage ?? beginning(circuit)), isolated: true });
      this.#write('warn', circuit, `isolated${origin(cause)}`);
    } else if (state === 'open' && !outage) {
      this.#outages.set(circuit, beginning(circuit));
      this.#write('warn', circuit, opening(circuit, cause));
    }
  }

  /** The app chooses the logger, and one that throws must not break a transition. */
  #write(level: 'log' | 'warn', circuit: OriginCircuit, news: string): void {
    const write = (line: string): void => {
      this.#logger[level](line);
    };
    const { name } = circuit;
    callSafely(write, `Circuit ${quote(name)} ${news}`, circuit.report.bind(circuit, { name }));
  }
}

function beginning(circuit: OriginCircuit): Outage {
  return { began: circuit.now(), refusedBefore: circuit.totals.refused, isolated: false };
}

function opening(circuit: OriginCircuit, cause: Cause): string {
  const settings = circuit.settings;
  const dryRun = settings.named.observeOnly ? ' (observeOnly)' : '';
  const { lastHandled } = circuit;
  const reason = cause === 'call' && lastHandled ? `: ${lastHandled}` : '';
  return `opened${origin(cause)} for ${seconds(circuit.retryAfter(settings))}${dryRun}${reason}`;
}

function toll(circuit: OriginCircuit, { began, refusedBefore }: Outage): string {
  const refused = circuit.totals.refused - refusedBefore;
  return ` after ${seconds(circuit.now() - began)}, ${refused} refused`;
}

function origin(cause: Cause): string {
  if (cause === 'call') return '';
  return cause === 'fleet' ? ' by the fleet' : ' by hand';
}

function seconds(ms: number): string {
  return `${Math.round(ms / 10) / 100} s`;
}
