import { field } from '../../support/values';
import { text, type Family } from '../finding';

/** Next's digests and code. The digest of an ordinary error is a hash. */
const NEXT = /^(?:NEXT_|DYNAMIC_SERVER_USAGE|HANGING_PROMISE|BAILOUT_TO| NEXT_STATIC_GEN_BAILOUT)/;

/** Calls that ended in this process, known by the fields of their errors. */
export const unsent: Family = (error, { kind, code, message }) => {
  // Next, React's postpone and TanStack Router.
  if (
    NEXT.test(`${text(error.digest)} ${code}`) ||
    '$$typeof' in error ||
    error.isNotFound === true
  ) {
    return 'control-flow';
  }
  // The same code, with a base, comes from a server's bad redirect.
  if (code === 'ERR_INVALID_URL' && 'input' in error && !error.base) return 'never-asked';
  // ioredis calls a command whose connection closed an abort.
  if (kind === 'AbortError' && error.command) return 'trouble';
  const isOffline =
    (kind === 'TypeError' || code === 'ERR_NETWORK') &&
    field(globalThis.navigator, 'onLine') === false &&
    /fetch|network|load failed/i.test(message);
  return isOffline ? 'local-fault' : undefined;
};

/** Input that was turned down before anything was sent. */
export const validators: Family = (error, { kind }) =>
  Array.isArray(error.issues) || // zod, valibot and any other Standard Schema
  ((error.errors ?? error.details) && kind.endsWith('ValidationError')) || // yup, joi, ajv, ORMs
  (Array.isArray(error) && field(error[0], 'children')) // class-validator
    ? 'invalid'
    : undefined;
