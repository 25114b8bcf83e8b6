import { header } from '../classify/retry-after';
import { BrokenCircuitError, IsolatedCircuitError } from '../errors/broken-circuit-error';
import { refusalResponses } from '../errors/broken-circuit-error';
import { sharedByBuilds } from '../support/shared-by-builds';
import { isObject } from '../support/values';

const HEADER = 'x-circuit-refusal';
const SHOULD_RETRY = ['x-should-retry', 'stripe-should-retry'];
/** An SDK sleeps for as long as it is told, and a break by hand may last hours. */
const MAX_RETRY_WAIT = 60_000;

/** Tells this process's refusals from one that an upstream forwards, which is that upstream's failure. */
const mark = (): string => sharedByBuilds('mark', () => `${Math.random().toString(36).slice(2)};`);

/** A refusal as a 503 that tells SDKs whether to retry. From the first on, `BrokenCircuitError.find` knows them. */
export function refusalResponse(refusal: BrokenCircuitError): Response {
  const { circuit, retryAfter, code, part, issuer } = refusal;
  const response = refusal.getResponse();
  const { headers } = response;
  // What may be a blip is worth an SDK's retry. An outage is not, and should fail at once.
  const shouldRetry = !issuer?.hasProbeFailed && (retryAfter ?? Infinity) <= MAX_RETRY_WAIT;
  if (shouldRetry) headers.set('retry-after-ms', String(retryAfter));
  for (const name of SHOULD_RETRY) headers.set(name, String(shouldRetry));
  // Headers are what every SDK keeps in its error.
  const written = JSON.stringify({ circuit, retryAfter, code, part });
  headers.set(HEADER, mark() + encodeURIComponent(written));
  refusalResponses.read = readRefusal;
  return response;
}

function readRefusal(value: unknown): BrokenCircuitError | undefined {
  if (!isObject(value) || (value.status ?? value.statusCode) !== 503) return undefined;
  const [, written] = header(value, HEADER).split(mark());
  // A server adds the date, so this one has been forwarded, if only by a server in this process.
  if (!written || header(value, 'date')) return undefined;
  const it = JSON.parse(decodeURIComponent(written)) as BrokenCircuitError;
  if (it.code !== 'ERR_CIRCUIT_OPEN') return new IsolatedCircuitError(it.circuit);
  return new BrokenCircuitError(it.circuit, it.retryAfter).issuedBy(undefined, it.part);
}
