import type { Call } from '../call/call';
import type { Admission, Admitted, Gate, OrRefusal } from '../call/guarded-call';
import type { CircuitGate } from '../circuit/circuit-gate';
import type { CircuitContext, Judgement, Outcome } from '../classify/outcome';
import type { CallerLayer } from '../options/settings';
import type { CallTerms } from '../parts/trait-source';
import { SyncScope } from '../support/scope';
import { sharedByBuilds } from '../support/shared-by-builds';
import { isObject } from '../support/values';
import type { Decoration } from './decorator-types';
import { addToTrail, comesFromWithin } from './error-trail';
import { Probe } from './probe';

/** The call whose method is running. */
const running = sharedByBuilds('call', () => new SyncScope<MethodCall>());

/**
 * The signal that a decorated method's `timeout` aborts. Without a `timeout` it never aborts.
 *
 * @throws Error anywhere but in a `@CircuitBroken()` method, before its first `await`.
 */
export function currentSignal(): AbortSignal {
  const call = running.getStore();
  // A new one, so that listeners do not pile up on a signal that outlives their calls.
  if (call) return call.context.signal ?? new AbortController().signal;
  throw new Error(
    'currentSignal() works only in a @CircuitBroken() method, before its first await. Keep the signal in a variable for later.',
  );
}

/** A call's fallback. A refusal's runs at once, and must not be given the signal of a method around the call. */
export function fallbackOf(fallback: Fallback, self: unknown, args: unknown[]): Fallback {
  return (error) => running.run(undefined, () => fallback.call(self, error, ...args));
}
type Fallback = NonNullable<Decoration['fallback']>;

/**
 * One call of a decorated method. It stands between the call and its circuit because methods call each
 * other: a probe must not refuse itself, and an error must not count again in each method that it leaves.
 */
export class MethodCall implements Gate, Admitted {
  /** The call in the same circuit that made this one, if it did so before its first `await`. */
  readonly outer: MethodCall | undefined;
  context!: CircuitContext;
  #call!: Call;
  /** Set if this call is the probe. */
  #probe: Probe | undefined;
  /** The latest failure of a call whose `outer` is this one. */
  #innerFailure: { error: unknown } | undefined;

  constructor(
    private readonly gate: CircuitGate,
    readonly name = gate.name,
  ) {
    const outer = running.getStore();
    this.outer = outer && #call in outer && outer.gate === gate ? outer : undefined;
  }

  admit(context: CircuitContext, layer: CallerLayer, terms: CallTerms): Admission<Admitted> {
    this.context = context;
    const probe = Probe.around(this.gate);
    if (probe) return probe.pass(context, layer);
    const admission = this.gate.admit(context, layer, terms);
    return 'then' in admission ? admission.then((it) => this.#take(it)) : this.#take(admission);
  }

  /** Runs the method's own code, which may ask for its signal or call other guarded methods. */
  run<Result>(fn: () => Result): Result {
    return running.run(this, this.#probe?.following(fn) ?? fn);
  }

  /** A generator's code runs each time that it is resumed, and not only when it is made. */
  resuming(make: () => unknown): AsyncIterable<unknown> {
    const made = this.run(make) as AsyncGenerator;
    const by = (move: 'next' | 'return' | 'throw') => (it: unknown) =>
      this.run(() => made[move](it));
    const resumed = { next: by('next'), return: by('return'), throw: by('throw') };
    return { [Symbol.asyncIterator]: () => resumed };
  }

  beginStream(head: Outcome): Judgement {
    this.#probe?.end();
    return this.#call.beginStream(head);
  }

  end(outcome: Outcome): Judgement {
    this.#probe?.end();
    if (outcome.type === 'result') return this.#call.end(outcome);
    const hasCounted =
      this.outer?.context.signal?.aborted ||
      (this.#innerFailure && this.#innerFailure.error === outcome.error) ||
      comesFromWithin(this.gate, this.#call.number, outcome.error);
    if (hasCounted && !this.#call.isProbe) this.#call.release();
    const judgement = this.#call.end(outcome);
    if (judgement.verdict !== 'failure') return judgement;
    if (isObject(outcome.error)) addToTrail(this.gate, this.#call.number, outcome.error);
    if (this.outer) this.outer.#innerFailure = outcome;
    return judgement;
  }

  #take(call: OrRefusal): OrRefusal<this> {
    if (call instanceof Error) return call;
    this.#call = call;
    if (call.isProbe) this.#probe = new Probe(this.gate, call);
    return this;
  }
}
