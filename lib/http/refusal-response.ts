import { BrokenCircuitError, REFUSAL_READER } from '../errors/broken-circuit-error';
import { field } from '../errors/find-cause';
import { IsolatedCircuitError } from '../errors/isolated-circuit-error';

const HEADER = 'x-circuit-refusal';

/** Writes refusals as responses, and reads them back. Headers are what every SDK keeps in its error. */
class RefusalResponses {
  /** Tells this process's refusals from one that an upstream forwards, which is that upstream's failure. */
  readonly #mark = `${Math.random().toString(36).slice(2)};`;

  write({ circuit, retryAfter, code, message }: BrokenCircuitError): Response {
    const headers = {
      'content-type': 'application/json',
      ...(retryAfter && { 'retry-after': String(Math.ceil(retryAfter / 1000)) }),
      'x-should-retry': 'false',
      'stripe-should-retry': 'false',
      [HEADER]: this.#mark + encodeURIComponent(JSON.stringify({ circuit, retryAfter, code })),
    };
    const body = JSON.stringify({ error: { code, message } });
    return new Response(body, { status: 503, statusText: 'Service Unavailable', headers });
  }

  read(value: unknown): BrokenCircuitError | undefined {
    if ((field(value, 'status') ?? field(value, 'statusCode')) !== 503) return undefined;
    const headers =
      field(field(value, 'response') ?? value, 'headers') ?? field(value, 'responseHeaders');
    const header = (name: string): unknown =>
      field(headers, 'get') ? (headers as Headers).get(name) : field(headers, name);
    const [, written] = String(header(HEADER)).split(this.#mark);
    // A server adds the date, so this one has been forwarded, if only by a server in this process.
    if (!written || header('date')) return undefined;
    const { circuit, retryAfter, code } = JSON.parse(
      decodeURIComponent(written),
    ) as BrokenCircuitError;
    return code === 'ERR_CIRCUIT_OPEN'
      ? new BrokenCircuitError(circuit, retryAfter)
      : new IsolatedCircuitError(circuit);
  }
}

/** A refusal as a 503 that tells SDKs not to retry. From the first on, `BrokenCircuitError.find` knows them. */
export function refusalResponse(refusal: BrokenCircuitError): Response {
  const shared = globalThis as { [REFUSAL_READER]?: RefusalResponses };
  return (shared[REFUSAL_READER] ??= new RefusalResponses()).write(refusal);
}
