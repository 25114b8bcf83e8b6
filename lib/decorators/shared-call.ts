import type { Admission, CallPermit, CallTraits, Gate } from '../call/gate';
import type { OriginCircuit } from '../circuit/origin-circuit';
import type { Permit } from '../circuit/permit';
import type { Judgement } from '../classify/judgement';
import type { CircuitContext, Outcome } from '../classify/outcome';
import type { CallerLayer } from '../options/caller-layer';
import { newAsyncScope, SyncScope, type Scope } from '../support/scope';
import { runningCall } from './current-signal';

/** What a nested call needs of the permit that a circuit gave to the call around it. */
type OuterPermit = Pick<Permit, 'circuit' | 'phase' | 'settings' | 'isOver' | 'settle' | 'report'>;

let enclosing: Scope<SharedCall> | undefined;

/** In a browser it ends at the first `await`. */
function scope(): Scope<SharedCall> {
  return (enclosing ??= newAsyncScope() ?? new SyncScope());
}

/**
 * A call of a method that shares its circuit with methods that it may call. Such a nested call goes on
 * the outer call's permit, so that a probe does not refuse itself and one failure counts once.
 */
export class SharedCall implements Gate {
  readonly name: string;
  readonly #circuit: OriginCircuit;
  /** The nearest call around this one that was still running. It may be in another circuit. */
  readonly #outer: SharedCall | undefined;
  /** This call's own permit, or the one that it has joined. */
  #permit: OuterPermit | undefined;
  #context: CircuitContext | undefined;

  constructor(circuit: OriginCircuit) {
    // Finished calls are left out, or a job that schedules its own next run would keep all its runs.
    let outer = scope().getStore();
    while (outer && outer.#permit?.isOver) outer = outer.#outer;
    this.name = circuit.name;
    this.#circuit = circuit;
    this.#outer = outer;
  }

  /** The signal of the call that this one is part of, if any. */
  get outerSignal(): AbortSignal | undefined {
    const host = this.#host();
    return host && host.#context?.signal;
  }

  admit(
    context: CircuitContext,
    layer: CallerLayer,
    traits: CallTraits,
  ): Admission | Promise<Admission> {
    const host = this.#host();
    this.#context = context;
    this.#permit = host && host.#permit;
    if (this.#permit) return new NestedPermit(this.#permit, context, layer);

    const keep = (admission: Admission): Admission => {
      if (!(admission instanceof Error)) this.#permit = admission as CallPermit & OuterPermit;
      return admission;
    };
    const admission = this.#circuit.admit(context, layer, traits);
    return admission instanceof Promise ? admission.then(keep) : keep(admission);
  }

  /** Runs the method's own code, so that the calls which it makes find this one. */
  enclose<Result>(context: CircuitContext, fn: () => Result): Result {
    return scope().run(this, () => runningCall.run(context, fn));
  }

  /** A call that has been counted, or was admitted before the circuit last changed, covers no others. */
  #host(): SharedCall | undefined {
    for (let call = this.#outer; call; call = call.#outer) {
      const permit = call.#circuit === this.#circuit ? call.#permit : undefined;
      if (permit?.phase === this.#circuit.phase && !permit.isOver) return call;
    }
    return undefined;
  }
}

/** Passes on a nested call's failure, which a `catch` or a fallback would hide, and nothing else. */
class NestedPermit implements CallPermit {
  readonly isProbe = false;
  readonly mayRetry = false;
  readonly #outer: OuterPermit;
  readonly #context: CircuitContext;
  readonly #layer: CallerLayer;

  constructor(outer: OuterPermit, context: CircuitContext, layer: CallerLayer) {
    this.#outer = outer;
    this.#context = context;
    this.#layer = layer;
  }

  beginStream(head: Outcome): Judgement {
    return this.end(head);
  }

  end(outcome: Outcome): Judgement {
    const [outer, context] = [this.#outer, this.#context];
    const settings = outer.settings.with(this.#layer.options);
    const report = outer.report.bind(outer);
    const call = { context, settings, circuit: outer.circuit, report };
    const judgement = settings.classifier.judge(outcome, call);
    this.settle(judgement, outcome);
    return judgement;
  }

  settle(judgement: Judgement, outcome?: Outcome): void {
    if (judgement.verdict === 'failure') this.#outer.settle(judgement, outcome);
  }

  answered(): void {
    // The outer call is still waiting.
  }

  retried(): void {
    // Only HTTP calls retry.
  }

  release(): void {
    // The permit is the outer call's to give back.
  }
}
