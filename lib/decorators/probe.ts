import type { CallPermit, TaskPermit } from '../call/gate';
import type { OriginCircuit } from '../circuit/origin-circuit';
import type { Judgement } from '../classify/judgement';
import type { CircuitContext, Outcome } from '../classify/outcome';
import type { CallerLayer } from '../options/caller-layer';
import { newAsyncScope, SyncScope, type Scope } from '../support/scope';
import { unlessThrown } from '../support/unless-thrown';

/** Permits hold their calls' arguments. They stay out of the scope, which a socket or timer can keep for good. */
const permits = new Map<Probe, CallPermit>();
let scope: Scope<Probe[]> | undefined;

/** A method's call that probes its circuit. The calls that it makes there pass, or it would refuse itself. */
export class Probe {
  readonly #circuit: OriginCircuit;
  #hasSuccess = false;
  #failure: [Judgement, Outcome] | undefined;

  constructor(circuit: OriginCircuit, permit: CallPermit) {
    this.#circuit = circuit;
    permits.set(this, permit);
  }

  /** The undecided probe of `circuit` that the running code is part of. */
  static around(circuit: OriginCircuit): Probe | undefined {
    if (permits.size > 0) sweep();
    return scope?.getStore()?.find((it) => it.#circuit === circuit && permits.get(it)?.isProbe);
  }

  /** Runs the method's own code. Without `AsyncLocalStorage` it is followed up to its first `await`. */
  run<Result>(fn: () => Result): Result {
    if (!permits.has(this)) return fn();
    scope ??= newAsyncScope() ?? new SyncScope();
    const outer = scope.getStore()?.filter((it) => permits.has(it)) ?? [];
    return scope.run([...outer, this], fn);
  }

  /** The permit of one of its inner calls, which counts only through the probe. */
  pass(context: CircuitContext, layer: CallerLayer): TaskPermit {
    const judge = (outcome: Outcome): Judgement => {
      const judgement = this.#circuit.gate.judge(outcome, context, layer);
      const { verdict } = judgement;
      if (verdict === 'success') this.#hasSuccess = true;
      if (verdict === 'failure' && permits.has(this)) this.#failure = [judgement, outcome];
      return judgement;
    };
    return { beginStream: judge, end: judge };
  }

  /** Fails the probe if its inner calls did nothing but fail, which a `catch` or a fallback would hide. */
  end(): void {
    if (this.#failure && !this.#hasSuccess) permits.get(this)?.settle(...this.#failure);
    this.#failure = undefined;
    permits.delete(this);
    sweep();
  }
}

/** Following code across `await` slows every promise on Node 20 and 22, so it stops with the last probe. */
function sweep(): void {
  for (const [probe, permit] of permits) {
    if (permit.isProbe) return;
    permits.delete(probe);
  }
  // workerd has no need of it, and throws.
  unlessThrown(() => scope?.disable?.());
}
