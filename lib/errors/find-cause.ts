import { field, isObject, type ErrorLike } from '../support/values';

/** Ends the search in a chain that loops. */
const MAX_DEPTH = 32;

/** The first link of an error's `cause` chain that matches, starting with the error itself. */
export function findCause(error: unknown, test: (it: ErrorLike) => unknown): ErrorLike | undefined {
  try {
    for (let link = error, depth = 0; isObject(link) && depth < MAX_DEPTH; depth++) {
      if (test(link)) return link;
      link = causeOf(link);
    }
  } catch {
    // A getter that throws ends the chain. The caller must still get the error it belongs to.
  }
  return undefined;
}

/** Some libraries keep the error that they wrap under a name of their own. */
function causeOf(link: ErrorLike): unknown {
  return (
    link.cause ??
    link.original ?? // Sequelize
    link.nativeError ?? // Objection
    link.originalError ?? // graphql-js, mssql, Supabase Storage
    link.networkError ?? // Apollo, urql
    field(link.meta, 'driverAdapterError') ?? // Prisma
    link.lastError ?? // Vercel AI
    link.detail ?? // Stripe
    (link.getError && link.error) // Nest's RpcException
  );
}
