import { findCause, type ErrorLike } from '../errors/find-cause';
import { markedEnding } from './marked-ending';

/** Node's codes for a request that it would not send. */
const CODES: unknown[] = [
  'UND_ERR_INVALID_ARG',
  'UND_ERR_NOT_SUPPORTED',
  'UND_ERR_REQ_CONTENT_LENGTH_MISMATCH',
];

/** Whether an error comes from a request that was malformed, and so says nothing of its origin. */
export function isCallerFault(error: unknown): boolean {
  return findCause(error, isFaultOfCaller) !== undefined;
}

/** A bad URL is known by its message. Its code, `ERR_INVALID_URL`, also comes from a bad redirect. */
function isFaultOfCaller(link: ErrorLike): boolean {
  const { code, message } = link;
  const isBadUrl = typeof message === 'string' && message.startsWith('Failed to parse URL');
  return markedEnding(link) === 'never-asked' || isBadUrl || CODES.includes(code);
}
