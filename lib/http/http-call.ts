import { createFetchError, type FetchContext, type FetchOptions } from 'ofetch';
import type { Admission, CallPermit } from '../call/gate';
import { recover, whenAdmitted } from '../call/guarded-call';
import type { Judgement } from '../classify/judgement';
import type { CircuitContext, Outcome } from '../classify/outcome';
import { recognise } from '../classify/recognise';
import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { BodyWatch } from './body-watch';
import { circuitName } from './circuit-name';
import type { CallSettings } from './client-config';
import type { Exchange } from './exchange';

/** A call that may take several attempts. It keeps its permit, and counts once, as the last one ended. */
export class HttpCall {
  readonly settings: CallSettings;
  #context: CircuitContext | undefined;
  #permit: CallPermit | undefined;
  #judgement: Judgement | undefined;
  #outcome: Outcome | undefined;
  /** The body of the latest response, if that is left to the caller. */
  #body: BodyWatch | undefined;
  /** The caller's signal, unless the latest attempt ended in its abort. */
  #liveSignal: AbortSignal | undefined;
  /** The attempt before this one, whose error ends the call if the circuit turns this one back. */
  #previous: FetchContext | undefined;
  #givenBody: FetchOptions['body'];
  #sentBody: FetchOptions['body'];

  constructor(settings: CallSettings) {
    this.settings = settings;
  }

  /** The name of the circuit that has admitted the call. */
  get circuit(): string | undefined {
    return this.#permit && this.#context?.name;
  }

  /** The caller's body. A retry starts from what ofetch made of that for the attempt before. */
  bodyAsGiven(body: FetchOptions['body'], serialized: FetchOptions['body']): FetchOptions['body'] {
    if (body !== this.#sentBody) this.#givenBody = body;
    this.#sentBody = serialized;
    return this.#givenBody;
  }

  /** Whether a retry is worth waiting for: the circuit allows one, or a hook has sent it elsewhere. */
  planRetry(failed: FetchContext): boolean {
    this.#previous = failed;
    if (this.#permit?.mayRetry !== false) return true;
    const { request, options } = failed;
    return circuitName(this.settings, request, options, this.#givenBody) !== this.circuit;
  }

  /** The next attempt goes to a new circuit, or to none. What came before is counted. */
  turnTo(context: CircuitContext | undefined): void {
    if (this.#context) this.finish();
    this.#context = context;
    this.#permit = this.#judgement = this.#outcome = this.#body = undefined;
  }

  /** Sends the first attempt to a circuit, once that has admitted it. */
  send(admission: Admission | Promise<Admission>, exchange: Exchange): Promise<Response> {
    return whenAdmitted(admission, (permit) => {
      this.#permit = permit;
      return exchange.send();
    });
  }

  /** The next attempt goes out under the same permit, or the error of the one before is thrown. */
  retry(context: CircuitContext): void {
    if (this.#permit?.mayRetry === false) throw createFetchError(this.#previous as FetchContext);
    Object.assign(this.#context as CircuitContext, context);
    this.#permit?.retried();
  }

  /** Applies `idleTimeout` to a response's body, whoever will read it. */
  limitIdleTime(response: Response): void {
    const { idleTimeout } = this.settings;
    if (idleTimeout) BodyWatch.of(response)?.limitIdleTime(idleTimeout);
  }

  /** An attempt got no response. One that was refused, or aborted before it left, is no outcome. */
  failed(exchange: Exchange, error: unknown): void {
    if (exchange.isSent) this.answered({ type: 'error', error: exchange.fail(error) });
  }

  /** An attempt is over. The time from here on, in hooks and waits, is not the origin's. */
  answered(outcome: Outcome, body?: BodyWatch): void {
    // A retry that never left, such as one whose stream is spent, must not hide the failure before it.
    if (!this.#outcome || outcome.type === 'result' || recognise(outcome.error) !== 'never-asked') {
      const signal = this.#context?.signal;
      this.#outcome = outcome;
      this.#body = body;
      this.#liveSignal = outcome.type === 'error' && signal?.aborted ? undefined : signal;
    }
    // A probe is one request, so it need not wait for hooks, which may call the same origin.
    if (this.#permit?.isProbe) this.finish(true);
    else this.#permit?.answered(this.#outcome);
  }

  /** Counts the call. If the caller is given the response, the verdict waits for a streamed body. */
  finish(isDelivered = false): void {
    const permit = this.#permit;
    const outcome = this.#outcome;
    const body = this.#body;
    if (!permit || this.#judgement) return;
    if (!outcome) permit.release();
    else if (body && isDelivered) {
      const judgement = (this.#judgement = permit.beginStream(outcome));
      if (judgement.verdict !== 'success') return;
      body.onEnd((end) => {
        if (end === 'whole') permit.settle(judgement, outcome);
        else permit.end({ type: 'error', error: end.error });
      });
    } else {
      // An error that came before the abort was no cancellation.
      if (outcome.type === 'error' && this.#liveSignal?.aborted) {
        (this.#context as CircuitContext).signal = undefined;
      }
      this.#judgement = permit.end(outcome);
    }
  }

  /** Counts a call that ends in `error`, and gives what its caller gets. */
  fail(error: unknown): PromiseLike<unknown> {
    this.finish();
    const { fallback } = this.settings;
    return recover(error, !!fallback && this.#allowsFallback(error), fallback);
  }

  /** A caller that gave up between attempts gets no fallback. One whose hook met a refusal does. */
  #allowsFallback(error: unknown): boolean {
    const signal = this.#liveSignal;
    if (signal?.aborted && recognise(undefined, signal) === 'cancellation') return false;
    return !!this.#judgement?.allowsFallback || !!BrokenCircuitError.find(error);
  }
}
