import type { CircuitObserver, PartNews } from '../circuit/circuit-events';
import type { CircuitStatus, Transition } from '../circuit/circuit-status';
import type { DryRunTotals } from '../circuit/dry-run';
import { count, duration } from '../circuit/explanation';
import type { OriginCircuit } from '../circuit/origin-circuit';
import { isByHand, type Cause, type Stopped } from '../circuit/phase';
import type { OutageStatus } from '../policy/outage';
import { PROBATION } from '../policy/tuning';
import type { Timer } from '../support/abort';
import { quote } from './shown-text';

/** Where an `OutageLog` writes: `console`, or any logger like it. */
export interface LineWriter {
  log(line: string): unknown;
  warn(line: string): unknown;
}

/**
 * Writes a line when an outage starts and one when the circuit closes, and nothing of the probes between.
 * Relapses add one line at the first and one at the recovery, however many there are.
 */
export class OutageLog implements CircuitObserver<OriginCircuit> {
  readonly isLog = true;
  readonly #timers = new WeakMap<OriginCircuit, Timer>();

  constructor(private readonly writer: LineWriter) {}

  changed(circuit: OriginCircuit, { cause, before, after }: Transition): void {
    const [from, phase] = [before.phase.state, after.phase];
    this.removed(circuit);
    if (cause === 'restore') return;
    if (from === phase.state) {
      if (before.outage && !after.outage) this.outageEnded(circuit, before.outage);
    } else if (phase.state === 'closed') this.#closed(circuit, cause, before, after);
    else if (phase.state === 'isolated') this.#write('warn', circuit, `isolated${agent(cause)}`);
    else if (from === 'closed') this.#opened(circuit, cause, phase, after.outage?.relapses);
  }

  partChanged(circuit: OriginCircuit, ...[name, event]: PartNews): void {
    const part = `a part (${quote(event.part.join(', ')).slice(1, -1)})`;
    if (name === 'partClosed') return this.#write('log', circuit, `resumed ${part}`);
    const news = `stopped ${part} for ${duration(event.breakDuration)}: ${event.summary}`;
    this.#write('warn', circuit, news);
  }

  outageEnded(circuit: OriginCircuit, outage: OutageStatus): void {
    this.removed(circuit);
    if (outage.relapses > 0) this.#write('log', circuit, `recovered ${toll(outage)}`);
  }

  removed(circuit: OriginCircuit): void {
    clearTimeout(this.#timers.get(circuit));
  }

  #opened(circuit: OriginCircuit, cause: Cause, phase: Stopped, relapses = 0): void {
    const news = relapses ? 'is unsteady until further notice: it opened again' : 'opened';
    const why = cause === 'call' ? ` (${phase.reason}): ${phase.summary}` : '';
    const line = `${news}${agent(cause)} for ${duration(phase.duration)}${why}`;
    if (relapses <= 1) this.#write('warn', circuit, line);
  }

  #closed(circuit: OriginCircuit, cause: Cause, before: CircuitStatus, after: CircuitStatus): void {
    const { outage, limit, now } = after;
    const summary = before.outage ? ` ${toll(before.outage)}` : '';
    if (!outage?.relapses) return this.#write('log', circuit, `closed${agent(cause)}${summary}`);
    const news = `is still unsteady ${toll(outage)}: calls in flight are capped at ${limit ?? 0}`;
    // Each time that the relapses have doubled, so that a long overload costs a few lines.
    if (limit && Number.isInteger(Math.log2(outage.relapses))) this.#write('warn', circuit, news);
    this.#watch(circuit, now);
  }

  /** A circuit notices its recovery when it is asked. If no call comes, the log must still get its last line. */
  #watch(circuit: OriginCircuit, since: number): void {
    const timer = setTimeout(() => {
      const { outage, now } = circuit.status();
      // A test's clock may stand still for good.
      if (outage && now > since) this.#watch(circuit, now);
    }, PROBATION);
    // Only some runtimes have `unref`; in the others a timer is a number, and keeps nothing alive.
    (timer as { unref?(): void }).unref?.();
    this.#timers.set(circuit, timer);
  }

  /** The app chooses the logger, and one that throws must not break a transition. */
  #write(level: keyof LineWriter, { name, gate }: OriginCircuit, news: string): void {
    // A process can be guarded beside Nest or Nitro. Only the latest of their logs speaks.
    if (gate.events.observers.find((it) => 'isLog' in it) !== this) return;
    const isDryRun = gate.setup.settings.named.observeOnly && !news.startsWith('isolated');
    const tally = isDryRun && level === 'log' ? tallyOf(gate.explain().dryRun) : '';
    const line = `Circuit ${quote(name)}${isDryRun ? ' (dry run)' : ''} ${news}${tally}`;
    gate.events.guard({ name }, () => this.writer[level](line));
  }
}

function toll({ age, closedFor = 0, relapses, refused }: OutageStatus): string {
  const setbacks = relapses ? `, ${count(relapses, 'relapse')}` : '';
  return `after ${duration(age - closedFor)}${setbacks}, ${refused} refused`;
}

/** What a dry run's refusals would have saved, and what they would have cost. */
function tallyOf(totals: DryRunTotals | undefined): string {
  if (!totals) return '';
  const { refused, failed, succeeded, waited } = totals;
  const ends = `${failed} failed and ${succeeded} succeeded, and took ${duration(waited)} in all`;
  return `. Of the ${count(refused, 'call')} that it would have refused so far, ${ends}`;
}

function agent(cause: Cause): string {
  if (isByHand(cause)) return ' by hand';
  return cause === 'fleet' ? ' by the fleet' : '';
}
