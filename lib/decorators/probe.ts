import type { Call } from '../call/call';
import type { CircuitGate } from '../circuit/circuit-gate';
import type { CircuitContext } from '../classify/outcome';
import type { CallerLayer } from '../options/settings';
import { newAsyncScope, SyncScope, type Scope } from '../support/scope';
import { unlessThrown } from '../support/values';

/** Calls hold their arguments. They stay out of the scope, which a socket or timer can keep for good. */
const calls = new Map<Probe, Call>();
let scope: Scope<Probe[]> | undefined;

/** A method's call that probes its circuit. The calls that it makes there pass, or it would refuse itself. */
export class Probe {
  #hasSuccess = false;
  #failure: Parameters<Call['settle']> | undefined;

  constructor(
    private readonly gate: CircuitGate,
    call: Call,
  ) {
    calls.set(this, call);
  }

  /** The undecided probe of a circuit that the running code is part of. */
  static around(gate: CircuitGate): Probe | undefined {
    if (calls.size > 0) sweep();
    return scope?.getStore()?.find((it) => it.gate === gate && calls.get(it)?.isProbe);
  }

  /** The method's own code as part of the probe. Without `AsyncLocalStorage` it is followed up to its first `await`. */
  following<Result>(fn: () => Result): () => Result {
    if (!calls.has(this)) return fn;
    const own = (scope ??= newAsyncScope() ?? new SyncScope());
    return () => own.run([...(own.getStore()?.filter((it) => calls.has(it)) ?? []), this], fn);
  }

  /** One of its inner calls, which counts only through the probe. */
  pass(context: CircuitContext, layer: CallerLayer): Call {
    return this.gate.pass(context, layer).stayOut((judgement, outcome) => {
      this.#hasSuccess ||= judgement.verdict === 'success';
      if (judgement.verdict === 'failure' && calls.has(this)) this.#failure = [judgement, outcome];
    });
  }

  /** Fails the probe if its inner calls did nothing but fail, which a `catch` or a fallback would hide. */
  end(): void {
    if (this.#failure && !this.#hasSuccess) calls.get(this)?.settle(...this.#failure);
    this.#failure = undefined;
    calls.delete(this);
    sweep();
  }
}

/** Following code across `await` slows every promise on Node 20 and 22, so it stops with the last probe. */
function sweep(): void {
  for (const [probe, call] of calls) if (!call.isProbe) calls.delete(probe);
  // workerd has no need of it, and throws.
  if (calls.size === 0) unlessThrown(() => scope?.disable?.());
}
