import type { Admission, CallPermit, CallTerms, Gate, TaskPermit } from '../call/gate';
import type { OriginCircuit } from '../circuit/origin-circuit';
import type { Judgement } from '../classify/judgement';
import type { CircuitContext, Outcome } from '../classify/outcome';
import type { CallerLayer } from '../options/caller-layer';
import { runningCall } from './current-signal';
import { errorTrail } from './error-trail';
import { Probe } from './probe';

type Admitted = Admission<TaskPermit>;

/**
 * One call of a decorated method. It stands between the call and its circuit because methods call each
 * other: a probe must not refuse itself, and an error must not count again in each method that it leaves.
 */
export class MethodCall implements Gate<TaskPermit>, TaskPermit {
  readonly name: string;
  readonly #circuit: OriginCircuit;
  /** The call in the same circuit that made this one, if it did so before its first `await`. */
  readonly #outer: MethodCall | undefined;
  readonly #began = errorTrail.begin();
  #context!: CircuitContext;
  #permit!: CallPermit;
  /** Set if this call is the probe. */
  #probe: Probe | undefined;
  /** The latest failure of a call whose `#outer` is this one. */
  #innerFailure: { error: unknown } | undefined;

  constructor(circuit: OriginCircuit) {
    const outer = runningCall.getStore();
    this.name = circuit.name;
    this.#circuit = circuit;
    this.#outer = outer && #circuit in outer && outer.#circuit === circuit ? outer : undefined;
  }

  get signal(): AbortSignal | undefined {
    return this.#context.signal;
  }

  get outerSignal(): AbortSignal | undefined {
    return this.#outer?.signal;
  }

  admit(
    context: CircuitContext,
    layer: CallerLayer,
    terms: CallTerms,
  ): Admitted | Promise<Admitted> {
    this.#context = context;
    const probe = Probe.around(this.#circuit);
    if (probe && this.#circuit.state !== 'isolated') return probe.pass(context, layer);
    const admission = this.#circuit.gate.admit(context, layer, terms);
    return 'then' in admission ? admission.then((it) => this.#take(it)) : this.#take(admission);
  }

  /** Runs the method's own code, which may ask for its signal or call other guarded methods. */
  run<Result>(fn: () => Result): Result {
    const probe = this.#probe;
    return runningCall.run(this, probe ? () => probe.run(fn) : fn);
  }

  beginStream(head: Outcome): Judgement {
    this.#probe?.end();
    return this.#permit.beginStream(head);
  }

  end(outcome: Outcome): Judgement {
    const [circuit, permit] = [this.#circuit, this.#permit];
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

  #take(admission: Admission): Admitted {
    if (admission instanceof Error) return admission;
    this.#permit = admission;
    if (admission.isProbe) this.#probe = new Probe(this.#circuit, admission);
    return this;
  }
}
