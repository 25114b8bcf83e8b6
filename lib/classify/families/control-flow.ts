import { text, type Family } from '../finding';

/** Next's digests. That of an ordinary error is a hash. */
const NEXT = /^(?:NEXT_|DYNAMIC_SERVER_USAGE|HANGING_PROMISE|BAILOUT_TO)/;

/** What frameworks throw to redirect, to show "not found", or to give up a render. */
export const controlFlow: Family = (error, { code }) => {
  const digest = text(error.digest);
  const isControlFlow =
    (!!digest && NEXT.test(digest)) ||
    code === 'NEXT_STATIC_GEN_BAILOUT' ||
    '$$typeof' in error || // React's postpone
    error.isNotFound === true; // TanStack Router
  return isControlFlow ? 'control-flow' : undefined;
};
