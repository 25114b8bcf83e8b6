import type { Call } from '../call/call';
import { whenAdmitted } from '../call/guarded-call';
import type { CircuitContext, Judgement, Outcome } from '../classify/outcome';
import { recognise } from '../classify/recognise';
import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { checkedName } from '../options/validate';
import { rejection, rejectLater } from '../support/reject-later';
import { BodyWatch } from './body-watch';
import type { Config } from './client-config';
import { Exchange } from './exchange';
import type { Transport } from './http-types';
import { refusalResponse } from './refusal-response';
import { headersOf, hrefOf, httpOrigin, httpUrl, methodOf, resolveUrl } from './request-parts';
import type { GivenBody, Outgoing } from './request-parts';
import { requestTraits } from './request-traits';

/** One call, from its admission to its end. It stays admitted through retries, and counts once. */
export class HttpCall {
  #context: CircuitContext | undefined;
  #call: Call | undefined;
  #judgement: Judgement | undefined;
  /** How the latest attempt ended, and its body if that is left to the caller. */
  #outcome: Outcome | undefined;
  #body: BodyWatch | undefined;
  /** The caller's signal, unless the latest attempt ended in its abort. */
  #liveSignal: AbortSignal | undefined;

  constructor(protected readonly config: Config) {}

  /** Runs the call as `fetch` would. One that `isCounted` has been admitted by a client of this registry. */
  runNatively(sent: Outgoing, send: Transport, isCounted = false): Promise<Response> {
    const exchange = new Exchange(send, sent.request, sent.options, this.config.defaults.timeout);
    const sending = isCounted ? exchange.send() : this.send(exchange, sent.options?.body);
    return sending.then(
      (response) => {
        this.limitIdleTime(response);
        this.answered({ type: 'result', result: response }, exchange.stream(response));
        this.finish(true);
        return response;
      },
      (error: unknown) => {
        this.failed(exchange, error);
        this.finish();
        const refusal = this.config.refusal === 'response' && BrokenCircuitError.of(error);
        return refusal ? refusalResponse(refusal) : rejection(error);
      },
    );
  }

  /** Sends an attempt through its request's circuit. `body` is the caller's. Throws what `name` throws. */
  protected send(exchange: Exchange, body: GivenBody): Promise<Response> {
    const { request, options, signal, timeout } = exchange;
    if (signal?.aborted) return rejectLater(signal.reason);
    const { registry, layer, traits, isBypassed } = this.config;
    const name = circuitName(this.config, exchange, body);
    const data = { request, options };
    if (this.#context && name === this.#context.name) {
      Object.assign(this.#context, { signal, data });
      this.#call?.send();
      return exchange.send();
    }

    // A hook may have sent a retry elsewhere. What came before then counts by itself.
    this.finish();
    this.#context = this.#call = this.#judgement = this.#outcome = undefined;
    if (name === undefined) return exchange.send();
    const context = (this.#context = { name, signal, data });
    const terms = { signal, timeout, traits, source: requestTraits };
    const { gate } = isBypassed ? registry.host.spare : registry.obtain(name, false);
    const admission = isBypassed ? gate.pass(context, layer) : gate.admit(context, layer, terms);
    return whenAdmitted(admission, (call) => {
      this.#call = call;
      return exchange.send();
    });
  }

  /** Whether another attempt may go out: the circuit allows one, or it is for another circuit. */
  protected maySend(next: Outgoing, body: GivenBody): boolean {
    if (this.#call?.gate.mayRetry(this.#call) !== false) return true;
    return circuitName(this.config, next, body) !== this.#context?.name;
  }

  /** Applies `idleTimeout` to a response's body, whoever will read it. */
  protected limitIdleTime(response: Response): void {
    const { idleTimeout } = this.config;
    if (idleTimeout) BodyWatch.of(response)?.limitIdleTime(idleTimeout);
  }

  /** An attempt got no response. One that was refused, or aborted before it left, is no outcome. */
  protected failed(exchange: Exchange, error: unknown): void {
    if (exchange.isSent) this.answered({ type: 'error', error: exchange.fail(error) });
  }

  /** An attempt is over. The time from here on, in hooks and waits, is not the origin's. */
  protected answered(outcome: Outcome, body?: BodyWatch): void {
    // A retry that never left, such as one whose stream is spent, must not hide the failure before it.
    if (!this.#outcome || outcome.type === 'result' || recognise(outcome.error) !== 'never-asked') {
      const signal = this.#context?.signal;
      this.#outcome = outcome;
      this.#body = body;
      this.#liveSignal = outcome.type === 'error' && signal?.aborted ? undefined : signal;
    }
    // A probe is one request, so it need not wait for hooks, which may call the same origin.
    if (this.#call?.isProbe) this.finish(true);
    else this.#call?.answered(this.#outcome);
  }

  /** Counts the call. If the caller is given the response, the verdict waits for a streamed body. */
  protected finish(isDelivered = false): void {
    const [call, outcome] = [this.#call, this.#outcome];
    if (!call || this.#judgement) return;
    if (!outcome) call.release();
    else if (this.#body && isDelivered && outcome.type === 'result') {
      this.#judgement = call.beginStream(outcome);
      if (call.isOver) return;
      this.#body.onEnd((end) => {
        if (typeof end === 'string') call.succeed(outcome.result);
        else call.end({ type: 'error', error: end.error });
      });
    } else {
      // An error that came before the abort was no cancellation.
      if (outcome.type === 'error' && this.#liveSignal?.aborted) call.context.signal = undefined;
      this.#judgement = call.end(outcome);
    }
  }

  /** A caller that gave up between attempts gets no fallback. One whose hook met a refusal does. */
  protected allowsFallback(error: unknown): boolean {
    const signal = this.#liveSignal;
    if (signal?.aborted && recognise(undefined, signal) === 'cancellation') return false;
    return !!this.#judgement?.allowsFallback || !!BrokenCircuitError.find(error);
  }
}

/** The name of a request's circuit, or `undefined` if none guards it. Throws what `name` throws. */
function circuitName(config: Config, sent: Outgoing, body: GivenBody): string | undefined {
  const { name, fetch } = config;
  const href = hrefOf(sent.request);
  if (name === undefined) return httpOrigin(href);
  if (typeof name === 'string') {
    // Only a custom `fetch` can make something of a URL that does not resolve.
    return httpOrigin(href) || (fetch && !resolveUrl(href)) ? name : undefined;
  }
  const url = httpUrl(href);
  if (!url) return undefined;
  const given = headersOf(sent);
  const headers = given instanceof Headers ? given : new Headers(given);
  return checkedName(name(url, { method: methodOf(sent), headers, body }));
}
