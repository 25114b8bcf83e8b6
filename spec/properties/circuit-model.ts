/** The options that the model knows. Times are whole milliseconds. */
export interface ModelOptions {
  threshold?: number | 'auto' | false;
  failureRatio?: number;
  minimumThroughput?: number;
  samplingSize?: number;
  samplingDuration: number;
  breakDuration: number;
  successThreshold: number;
  probeTimeout: number;
  slowCallDuration: number | false;
  observeOnly: boolean;
}

export type Ending = 'success' | 'failure' | 'ignored';

/** A call that the model let through. `counts` is cleared by whatever makes its ending too late. */
export interface ModelCall {
  began: number;
  kind: 'timed' | 'untimed';
  isProbe?: boolean;
  counts: boolean;
}

/**
 * The documented behaviour of a circuit with fixed rules, in the plainest terms: it keeps lists of calls and searches
 * them, where the library keeps phases, running counts and queues.
 */
export class CircuitModel {
  now = 0;
  state: 'closed' | 'open' | 'half-open' | 'isolated' = 'closed';
  events: string[] = [];
  totals = { success: 0, failure: 0, ignored: 0, refused: 0 };
  #flying: ModelCall[] = [];
  #history: { at: number; failed: boolean }[] = [];
  #breakEnds = 0;
  #failedProbes = 0;
  #passedProbes = 0;

  constructor(readonly options: ModelOptions) {}

  /** Exact only while the clock moves in whole tenths of `samplingDuration`. */
  get window() {
    const { samplingSize, samplingDuration } = this.options;
    const calls = samplingSize
      ? this.#history.slice(-samplingSize)
      : this.#history.filter(({ at }) => this.now - at < samplingDuration);
    return { calls: calls.length, failures: calls.filter(({ failed }) => failed).length };
  }

  get retryAfter() {
    if (this.state === 'isolated') return undefined;
    if (this.state === 'open') return Math.max(0, this.#breakEnds - this.now);
    const { probeTimeout, breakDuration } = this.options;
    const leases = this.#flying
      .filter(({ isProbe, counts }) => isProbe && counts)
      .map(({ began }) => began + probeTimeout - this.now);
    return Math.min(Math.max(0, ...leases), breakDuration);
  }

  /** The call, if it may run. One that runs only under `observeOnly` is never in flight. */
  start(kind: 'timed' | 'untimed'): ModelCall | undefined {
    this.#endSlowCalls();
    const call: ModelCall = { began: this.now, kind, counts: true };
    if (this.retryAfter !== 0) {
      this.totals.refused++;
      return this.options.observeOnly && this.state !== 'isolated' ? call : undefined;
    }
    if (this.state === 'open') this.#become('half-open', 'halfOpened');
    if (this.state === 'half-open') call.isProbe = true;
    this.#flying.push(call);
    return call;
  }

  end(call: ModelCall, ending: Ending) {
    this.#endSlowCalls();
    this.#count(call, ending);
  }

  open(ms = this.options.breakDuration + this.#failedProbes) {
    if (this.state === 'isolated') return;
    this.#breakEnds = this.now + ms;
    this.#become('open', `opened ${ms}`);
  }

  isolate() {
    if (this.state !== 'isolated') this.#become('isolated', 'opened Infinity');
  }

  close() {
    this.#history = [];
    this.#failedProbes = 0;
    if (this.state !== 'closed') this.#become('closed', 'closed');
  }

  #count(call: ModelCall, ending: Ending) {
    if (!this.#flying.includes(call)) return;
    this.#flying = this.#flying.filter((other) => other !== call);
    this.totals[ending]++;
    if (!call.counts || ending === 'ignored') return;
    this.#history.push({ at: this.now, failed: ending === 'failure' });
    if (!call.isProbe) {
      if (ending === 'failure' && this.#trips()) this.open();
    } else if (ending === 'failure') {
      this.#failedProbes++;
      this.open();
    } else if (++this.#passedProbes === this.options.successThreshold) this.close();
    else this.#voidCalls();
  }

  #trips() {
    const { threshold, failureRatio, minimumThroughput, samplingSize } = this.options;
    const { calls, failures } = this.window;
    const streak = this.#history.length - 1 - this.#history.findLastIndex(({ failed }) => !failed);
    const byRatio =
      calls >= Math.min(minimumThroughput ?? 20, samplingSize ?? Infinity) &&
      failures / calls >= (failureRatio ?? 0.5);
    const namesVolume = minimumThroughput !== undefined || samplingSize !== undefined;
    if (typeof threshold === 'number') {
      return streak >= threshold || (byRatio && (namesVolume || failureRatio !== undefined));
    }
    if (threshold === false || (threshold === undefined && namesVolume)) return byRatio;
    return byRatio || (streak >= 5 && streak * 100 >= calls * 3);
  }

  #endSlowCalls() {
    const slowCallDuration = this.options.slowCallDuration || Infinity;
    for (const call of this.#flying) {
      const isSlow = call.kind === 'timed' && this.now - call.began >= slowCallDuration;
      if (isSlow) this.#count(call, 'failure');
    }
  }

  #become(state: CircuitModel['state'], event: string) {
    this.state = state;
    this.events.push(event);
    this.#passedProbes = 0;
    this.#voidCalls();
  }

  #voidCalls() {
    for (const call of this.#flying) call.counts = false;
  }
}
