import type { CallPermit } from '../call/gate';
import type { Judgement } from '../classify/judgement';
import type { Outcome } from '../classify/outcome';
import { newAsyncScope, SyncScope, type Scope } from '../support/scope';

/** Permits hold their calls' arguments. They stay out of the scope, which a socket or timer can keep for good. */
const permits = new Map<Probe, CallPermit>();
let scope: Scope<Probe[]> | undefined;

/** A method's call that probes its circuit. The calls that it makes there pass, or it would refuse itself. */
export class Probe {
  readonly #circuit: object;
  #hasSuccess = false;
  #failure: [Judgement, Outcome] | undefined;

  constructor(circuit: object, permit: CallPermit) {
    this.#circuit = circuit;
    permits.set(this, permit);
  }

  /** The undecided probe of `circuit` that the running code is part of. */
  static around(circuit: object): Probe | undefined {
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

  /** Takes the verdict on one of its inner calls. */
  hear(judgement: Judgement, outcome: Outcome): void {
    if (judgement.verdict === 'success') this.#hasSuccess = true;
    if (judgement.verdict === 'failure' && permits.has(this)) this.#failure = [judgement, outcome];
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
  try {
    scope?.disable?.();
  } catch {
    // workerd has no need of it, and throws.
  }
}
