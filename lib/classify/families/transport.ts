import { field } from '../../errors/find-cause';
import type { Family } from '../finding';

/** The platform's, node-redis's, axios's, the OpenAI and Anthropic SDKs', and Elasticsearch's. */
const ABORTS = /^(?:Abort(?:Read)?|Canceled|APIUserAbort|RequestAborted)Error$/;

/** Node's and undici's codes for a request that they would not send. */
const MALFORMED_CODES =
  /^(?:UND_ERR_(?:INVALID_ARG|NOT_SUPPORTED|REQ_CONTENT)|ERR_(?:INVALID_(?:CHAR|HTTP_TOKEN)|UNESCAPED))/;

/**
 * What Node, browsers, Bun, Deno and workerd say of a bad URL. Its code also comes from a bad
 * redirect, which is the server's fault. So does Deno's message, but then it names a base.
 */
const BAD_URL =
  /Failed to parse URL|parsed as a URL\.$|^fetch\(\) URL is invalid|^Invalid URL[: ](?!.* with base)/;

/** What `Headers` and `Request` say of a header, a body or a URL that may not be sent. */
const BAD_REQUEST =
  /^Cannot convert argument to a ByteString|^Headers\.\w+: |^Request (?:with (?:a )?GET|cannot be constructed from a URL)|^Failed to \w+ '[\w]+'(?: on '(?:Headers|Window)')?: (?:Invalid|Request|String contains)/;

/** What browsers and React Native say of a network error. */
const NETWORK = /fetch|network|load failed/i;

/** Requests that were cancelled, that could not be sent, or that this process could not make. */
export const transport: Family = (error, { kind, code, message }) => {
  if (
    ABORTS.test(kind) ||
    message === 'Request was aborted.' || // OpenAI's, once a bundler has renamed its class
    (code === 'ABORTED' && message === 'Aborted') // superagent
  ) {
    // undici calls a proxy's refusal of CONNECT an abort, and ioredis a command whose connection closed.
    return message.startsWith('Proxy response') || error.command ? 'trouble' : 'cancellation';
  }
  const isTypeError = kind === 'TypeError';
  if (
    (code && MALFORMED_CODES.test(code)) ||
    (code === 'ERR_INVALID_URL' && 'input' in error && !error.base) ||
    (isTypeError && (BAD_URL.test(message) || BAD_REQUEST.test(message)))
  ) {
    return 'never-asked';
  }
  const isOffline =
    (isTypeError || code === 'ERR_NETWORK') &&
    field(globalThis.navigator, 'onLine') === false &&
    NETWORK.test(message);
  return isOffline || code === 'EMFILE' || code === 'ENFILE' ? 'local-fault' : undefined;
};
