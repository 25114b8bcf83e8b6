import { header } from '../classify/retry-after';
import { BrokenCircuitError, IsolatedCircuitError } from '../errors/broken-circuit-error';
import { REFUSAL_READER } from '../errors/broken-circuit-error';
import { isObject } from '../support/values';

const HEADER = 'x-circuit-refusal';
const SHOULD_RETRY = ['x-should-retry', 'stripe-should-retry'];
/** An SDK sleeps for as long as it is told, and a break by hand may last hours. */
const MAX_RETRY_WAIT = 60_000;

/** Writes refusals as responses, and reads them back. Headers are what every SDK keeps in its error. */
class RefusalResponses {
  /** Tells this process's refusals from one that an upstream forwards, which is that upstream's failure. */
  readonly #mark = `${Math.random().toString(36).slice(2)};`;

  write(refusal: BrokenCircuitError): Response {
    const { circuit, retryAfter, code, part, source } = refusal;
    const response = refusal.getResponse();
    const { headers } = response;
    // What may be a blip is worth an SDK's retry. An outage is not, and should fail at once.
    const shouldRetry = !source?.hasProbeFailed && (retryAfter ?? Infinity) <= MAX_RETRY_WAIT;
    if (shouldRetry) headers.set('retry-after-ms', String(retryAfter));
    for (const name of SHOULD_RETRY) headers.set(name, String(shouldRetry));
    const written = JSON.stringify({ circuit, retryAfter, code, part });
    headers.set(HEADER, this.#mark + encodeURIComponent(written));
    return response;
  }

  read(value: unknown): BrokenCircuitError | undefined {
    if (!isObject(value) || (value.status ?? value.statusCode) !== 503) return undefined;
    const [, written] = header(value, HEADER).split(this.#mark);
    // A server adds the date, so this one has been forwarded, if only by a server in this process.
    if (!written || header(value, 'date')) return undefined;
    const { circuit, retryAfter, code, part } = JSON.parse(
      decodeURIComponent(written),
    ) as BrokenCircuitError;
    if (code !== 'ERR_CIRCUIT_OPEN') return new IsolatedCircuitError(circuit);
    return new BrokenCircuitError(circuit, retryAfter).issuedBy(undefined, part);
  }
}

/** A refusal as a 503 that tells SDKs whether to retry. From the first on, `BrokenCircuitError.find` knows them. */
export function refusalResponse(refusal: BrokenCircuitError): Response {
  const shared = globalThis as { [REFUSAL_READER]?: RefusalResponses };
  return (shared[REFUSAL_READER] ??= new RefusalResponses()).write(refusal);
}
