import { HEALTHY, type Judgement } from '../classify/judgement';
import type { Outcome } from '../classify/outcome';
import type { Call } from './call';

/** Where permits report. */
export interface PermitIssuer {
  mayRetry(call: Call): boolean;
  sent(call: Call): void;
  /** An attempt is over. With `isHeard` the dependency has said something. */
  answered(call: Call, isHeard: boolean): void;
  judged(call: Call, stage: 'head' | 'end', judgement: Judgement, outcome?: Outcome): void;
}

const RELEASE: Judgement = { ...HEALTHY, verdict: 'ignore', ending: 'never-asked' };

/** Permission to make one call. Settle it with one of its three methods; only the first counts. */
export class Permit {
  readonly #issuer: PermitIssuer;
  readonly #call: Call;
  #isOver = false;

  /** @internal */
  constructor(issuer: PermitIssuer, call: Call) {
    this.#issuer = issuer;
    this.#call = call;
  }

  /** The call succeeded. */
  succeed(): void {
    this.settle(HEALTHY, { type: 'result', result: undefined });
  }

  /** The call ended in `error`. That is classified like any other, so a 404 trips nothing. */
  fail(error: unknown): void {
    if (!this.#isOver) this.end({ type: 'error', error });
  }

  /** The call says nothing about the dependency: it was never made, or was abandoned. */
  release(): void {
    this.settle(RELEASE);
  }

  /** @internal */
  get isProbe(): boolean {
    return this.#call.isProbing && !this.#isOver;
  }

  /** @internal */
  get mayRetry(): boolean {
    return this.#issuer.mayRetry(this.#call);
  }

  /** @internal */
  answered(outcome: Outcome): void {
    if (this.#call.isWaiting) this.#issuer.answered(this.#call, outcome.type === 'result');
  }

  /** @internal */
  retried(): void {
    if (!this.#isOver) this.#issuer.sent(this.#call);
  }

  /** @internal */
  beginStream(head: Outcome): Judgement {
    const judgement = this.#call.settings.classifier.judge(head, this.#call);
    if (judgement.verdict !== 'success') this.settle(judgement, head);
    else if (!this.#isOver) this.#issuer.judged(this.#call, 'head', judgement, head);
    return judgement;
  }

  /** @internal */
  end(outcome: Outcome): Judgement {
    const judgement = this.#call.settings.classifier.judge(outcome, this.#call);
    this.settle(judgement, outcome);
    return judgement;
  }

  /** @internal */
  settle(judgement: Judgement, outcome?: Outcome): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#issuer.judged(this.#call, 'end', judgement, outcome);
  }
}
