import { text, type Family } from '../finding';

/** Next's digests. A bail-out of static generation has a `code` instead. */
const NEXT = /^(?:NEXT_|DYNAMIC_SERVER_USAGE|HANGING_PROMISE|BAILOUT_TO)/;

/** What frameworks throw to redirect, to show "not found", or to give up a render. */
export const controlFlow: Family = (error, { code }) => {
  const digest = text(error.digest) || code;
  const isControlFlow =
    NEXT.test(digest) ||
    '$$typeof' in error || // React's postpone
    error.isNotFound === true; // TanStack Router
  return isControlFlow ? 'control-flow' : undefined;
};
