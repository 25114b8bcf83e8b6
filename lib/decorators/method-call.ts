import type { Admission, CallPermit, CallTerms, Gate } from '../call/gate';
import type { OriginCircuit } from '../circuit/origin-circuit';
import type { Judgement } from '../classify/judgement';
import type { CircuitContext, Outcome } from '../classify/outcome';
import type { CallerLayer } from '../options/caller-layer';
import { runningCall } from './current-signal';
import { errorTrail } from './error-trail';
import { Probe } from './probe';

/**
 * One call of a decorated method. It stands between the call and its circuit because methods call each
 * other: a probe must not refuse itself, and an error must not count again in each method that it leaves.
 */
export class MethodCall implements Gate, CallPermit {
  readonly name: string;
  readonly mayRetry = false;
  readonly #circuit: OriginCircuit;
  readonly #layer: CallerLayer;
  /** The call in the same circuit that made this one, if it did so before its first `await`. */
  readonly #outer: MethodCall | undefined;
  readonly #began = errorTrail.begin();
  #context!: CircuitContext;
  /** A probe's inner call has none. */
  #permit: CallPermit | undefined;
  /** The probe that this call is, or is part of. */
  #probe: Probe | undefined;
  /** The latest failure of a call whose `#outer` is this one. */
  #innerFailure: { error: unknown } | undefined;

  constructor(circuit: OriginCircuit, layer: CallerLayer) {
    const outer = runningCall.getStore();
    this.name = circuit.name;
    this.#circuit = circuit;
    this.#layer = layer;
    this.#outer = outer && #circuit in outer && outer.#circuit === circuit ? outer : undefined;
  }

  get signal(): AbortSignal | undefined {
    return this.#context.signal;
  }

  get outerSignal(): AbortSignal | undefined {
    return this.#outer?.signal;
  }

  get isProbe(): boolean {
    return this.#permit?.isProbe ?? false;
  }

  admit(
    context: CircuitContext,
    layer: CallerLayer,
    terms: CallTerms,
  ): Admission | Promise<Admission> {
    this.#context = context;
    this.#probe = Probe.around(this.#circuit);
    if (this.#probe && this.#circuit.state !== 'isolated') return this;
    const admission = this.#circuit.gate.admit(context, layer, terms);
    return 'then' in admission ? admission.then((it) => this.#take(it)) : this.#take(admission);
  }

  /** Runs the method's own code, which may ask for its signal or call other guarded methods. */
  run<Result>(fn: () => Result): Result {
    const probe = this.#permit && this.#probe;
    return runningCall.run(this, probe ? () => probe.run(fn) : fn);
  }

  beginStream(head: Outcome): Judgement {
    if (!this.#permit) return this.#judge(head);
    this.#probe?.end();
    return this.#permit.beginStream(head);
  }

  end(outcome: Outcome): Judgement {
    const [circuit, permit] = [this.#circuit, this.#permit];
    if (!permit) return this.#judge(outcome);
    this.#probe?.end();
    if (outcome.type === 'result') return permit.end(outcome);

    const hasCounted =
      this.outerSignal?.aborted ||
      (this.#innerFailure && this.#innerFailure.error === outcome.error) ||
      errorTrail.comesFromWithin(circuit, this.#began, outcome.error);
    if (hasCounted && !permit.isProbe) permit.release();
    const judgement = permit.end(outcome);
    if (judgement.verdict !== 'failure') return judgement;
    errorTrail.add(circuit, this.#began, outcome.error);
    if (this.#outer) this.#outer.#innerFailure = outcome;
    return judgement;
  }

  answered(outcome: Outcome): void {
    this.#permit?.answered(outcome);
  }

  retried(): void {
    this.#permit?.retried();
  }

  settle(judgement: Judgement, outcome?: Outcome): void {
    this.#permit?.settle(judgement, outcome);
  }

  release(): void {
    this.#permit?.release();
  }

  #take(admission: Admission): Admission {
    if (admission instanceof Error) return admission;
    this.#permit = admission;
    this.#probe = admission.isProbe ? new Probe(this.#circuit, admission) : undefined;
    return this;
  }

  /** Judges a probe's inner call, which counts only through the probe. */
  #judge(outcome: Outcome): Judgement {
    const judgement = this.#circuit.gate.judge(outcome, this.#context, this.#layer);
    this.#probe?.hear(judgement, outcome);
    return judgement;
  }
}
