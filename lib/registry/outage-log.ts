import type { CircuitObserver } from '../circuit/circuit-host';
import type { OriginCircuit } from '../circuit/origin-circuit';
import type { Open } from '../circuit/phase';
import { isByHand, type Cause } from '../circuit/trigger';
import { callSafely } from '../support/call-safely';
import { quote } from '../support/shown-text';

/** Where an `OutageLog` writes: `console`, or any logger like it. */
export interface LineWriter {
  log(line: string): unknown;
  warn(line: string): unknown;
}

/** What the log remembers of one outage. */
interface Outage {
  readonly began: number;
  readonly refusedBefore: number;
  relapses: number;
  /** The state that the latest line gave. While it is `unsteady`, openings and closes get no line. */
  told: 'open' | 'isolated' | 'closed' | 'unsteady';
  /** Set while the circuit is closed. */
  closedAt?: number;
  /** The cap is not mentioned before this time. */
  nextCapLine: number;
  timer?: ReturnType<typeof setTimeout>;
}

/** An opening this soon after a close belongs to the same outage, whoever closed the circuit. */
const SETTLING = 10_000;
const MIN_CAP_INTERVAL = 30_000;

/**
 * Writes a line when an outage starts and one when the circuit closes, and nothing of the probes between.
 * Relapses add one line at the first and one at the recovery, however many there are.
 */
export class OutageLog implements CircuitObserver {
  readonly #writer: LineWriter;
  readonly #outages = new WeakMap<OriginCircuit, Outage>();

  constructor(writer: LineWriter) {
    this.#writer = writer;
  }

  changed(circuit: OriginCircuit, cause: Cause): void {
    const { phase } = circuit;
    clearTimeout(this.#outages.get(circuit)?.timer);
    if (cause === 'restore') this.#outages.delete(circuit);
    else if (phase.state === 'closed') this.#closed(circuit, cause);
    else if (phase.state === 'isolated') this.#isolated(circuit, cause);
    else if (phase.state === 'open') this.#opened(circuit, phase, cause);
  }

  outageEnded(circuit: OriginCircuit): void {
    const outage = this.#outages.get(circuit);
    if (outage?.closedAt === undefined) return;
    this.removed(circuit);
    if (outage.told !== 'unsteady') return;
    this.#write('log', circuit, `recovered ${toll(circuit, outage, outage.closedAt)}`);
  }

  removed(circuit: OriginCircuit): void {
    clearTimeout(this.#outages.get(circuit)?.timer);
    this.#outages.delete(circuit);
  }

  #opened(circuit: OriginCircuit, { reason }: Open, cause: Cause): void {
    if (!circuit.health.outage?.relapses && this.#hasSettled(circuit)) this.outageEnded(circuit);
    const earlier = this.#outages.get(circuit);
    if (earlier && earlier.closedAt === undefined) return;

    const isRelapse = earlier && !isByHand(cause);
    const outage = isRelapse ? earlier : this.#begin(circuit);
    outage.closedAt = undefined;
    if (isRelapse && ++outage.relapses > 1) return;
    outage.told = isRelapse ? 'unsteady' : 'open';

    const { settings, lastHandled } = circuit;
    const notes = [cause === 'call' && reason, settings.named.observeOnly && 'observeOnly'];
    const note = notes.filter(Boolean).join(', ');
    const news = isRelapse ? 'is unsteady until further notice: it opened again' : 'opened';
    const length = `${agent(cause)} for ${seconds(circuit.retryAfter())}`;
    const failure = cause === 'call' && lastHandled ? `: ${lastHandled}` : '';
    this.#write('warn', circuit, `${news}${length}${note && ` (${note})`}${failure}`);
  }

  /** News even during an outage, since no probe will end it now. */
  #isolated(circuit: OriginCircuit, cause: Cause): void {
    const earlier = this.#outages.get(circuit);
    if (earlier?.told === 'isolated') return;
    const outage = earlier && earlier.closedAt === undefined ? earlier : this.#begin(circuit);
    outage.told = 'isolated';
    this.#write('warn', circuit, `isolated${agent(cause)}`);
  }

  #closed(circuit: OriginCircuit, cause: Cause): void {
    const [known, now] = [this.#outages.get(circuit), circuit.now()];
    const outage = known ?? this.#begin(circuit);
    outage.closedAt = now;
    if (outage.told === 'unsteady' && !isByHand(cause)) {
      this.#watch(circuit, outage);
      return;
    }
    outage.told = 'closed';
    if (!hasProbation(circuit, cause)) this.#outages.delete(circuit);
    const summary = known ? ` ${toll(circuit, known, now)}` : '';
    this.#write('log', circuit, `closed${agent(cause)}${summary}`);
  }

  /** A circuit notices its recovery at a call. If none comes, the log must still get its last line. */
  #watch(circuit: OriginCircuit, outage: Outage): void {
    const now = circuit.now();
    this.#tellCap(circuit, outage, now);
    outage.timer = setTimeout(() => {
      // Asking lets the circuit notice the time, and so end its outage or find a hang.
      const isSteady = circuit.available && !circuit.health.outage;
      if (this.#outages.get(circuit) !== outage || outage.closedAt === undefined) return;
      if (isSteady && this.#hasSettled(circuit)) this.outageEnded(circuit);
      // A test's clock may stand still for good.
      else if (circuit.now() > now) this.#watch(circuit, outage);
    }, SETTLING);
    // Only some runtimes have `unref`; in the others a timer is a number, and keeps nothing alive.
    (outage.timer as { unref?(): void }).unref?.();
  }

  /** Each time that the outage has doubled in length, so that a long overload costs a few lines. */
  #tellCap(circuit: OriginCircuit, outage: Outage, now: number): void {
    const { limit } = circuit.snapshot();
    if (!limit || now < outage.nextCapLine) return;
    outage.nextCapLine = now + Math.max(MIN_CAP_INTERVAL, now - outage.began);
    const news = `is still unsteady ${toll(circuit, outage, now)}`;
    this.#write('warn', circuit, `${news}: calls in flight are capped at ${limit}`);
  }

  #hasSettled(circuit: OriginCircuit): boolean {
    return circuit.now() - (this.#outages.get(circuit)?.closedAt ?? Infinity) >= SETTLING;
  }

  #begin(circuit: OriginCircuit): Outage {
    const [began, refusedBefore] = [circuit.now(), circuit.totals.refused];
    const outage: Outage = { began, refusedBefore, relapses: 0, told: 'open', nextCapLine: began };
    this.#outages.set(circuit, outage);
    return outage;
  }

  /** The app chooses the logger, and one that throws must not break a transition. */
  #write(level: keyof LineWriter, circuit: OriginCircuit, news: string): void {
    const { name } = circuit;
    const write = (line: string): unknown => this.#writer[level](line);
    callSafely(write, `Circuit ${quote(name)} ${news}`, circuit.report.bind(circuit, { name }));
  }
}

function toll(circuit: OriginCircuit, outage: Outage, end: number): string {
  const { began, refusedBefore, relapses } = outage;
  const setbacks = relapses ? `, ${relapses} relapse${relapses > 1 ? 's' : ''}` : '';
  return `after ${seconds(end - began)}${setbacks}, ${circuit.totals.refused - refusedBefore} refused`;
}

/** A break by hand has none after it, so what follows is no relapse. */
function hasProbation(circuit: OriginCircuit, cause: Cause): boolean {
  return cause === 'fleet' || circuit.health.outage !== undefined;
}

function agent(cause: Cause): string {
  if (cause === 'call') return '';
  return cause === 'fleet' ? ' by the fleet' : ' by hand';
}

function seconds(ms: number): string {
  return `${Math.round(ms / 10) / 100} s`;
}
