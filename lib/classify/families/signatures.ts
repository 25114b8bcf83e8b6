import { field } from '../../support/values';
import { text, type Family, type Finding } from '../finding';

/** What no convention covers. Each pattern reads `class code message`, and the first to match decides. */
const SIGNATURES: Partial<Record<Finding, RegExp[]>> = {
  cancellation: [
    // The platform, node-redis, axios, OpenAI and Elasticsearch. undici calls a refused CONNECT one.
    /^(?:Abort(?:Read)?|Canceled|APIUserAbort|RequestAborted)Error \S* (?!Proxy response)/,
    // OpenAI, once a bundler has renamed its class, and superagent.
    /^\S* (?: Request was aborted\.|ABORTED Aborted)$/,
  ],
  'never-asked': [
    // What Node, undici, `Headers` and `Request` will not send.
    /^\S* (?:UND_ERR_(?:INVALID_ARG|NOT_SUPPORTED|REQ_CONTENT)|ERR_(?:INVALID_(?:CHAR|HTTP_TOKEN)|UNESCAPED))/,
    /^TypeError \S* (?:Cannot convert argument to a ByteString|Headers\.\w+: |Request (?:with (?:a )?GET|cannot be constructed from a URL)|Failed to \w+ '\w+'(?: on '(?:Headers|Window)')?: (?:Invalid|Request|String contains))/,
    // A bad URL on any runtime. Deno says the same of a server's bad redirect, but then names a base.
    /^TypeError \S* (?:.*Failed to parse URL|.*parsed as a URL\.$|fetch\(\) URL is invalid|Invalid URL[: ](?!.* with base))/,
  ],
  // superstruct, arktype, Mongoose's casts, MongoDB's ids, Prisma and postgres.js.
  invalid: [/^(?:Struct|Traversal|Cast|BSON|PrismaClientValidation)Error |^\S* UNDEFINED_VALUE /],
  'local-fault': [/^\S* E[MN]FILE /],
  timeout: [/^Mongo(?:Server|BulkWrite)Error (?:50|89|202|262|407) /],
  trouble: [
    // MongoDB's faults and resources; its network and logins; locks and concerns; elections; overload.
    /^Mongo\w+ (?:1|8|146|26[14]|365|371|402|14031|6|7|18|9001|24|64|13[34]|91|189|10107|1160[02]|1343[56]|433|449|450|462|8000|16500|13 .*requires auth\w+)\b/,
    // A Redis reply's first word is its code. `BUSYGROUP` and `BUSYKEY` are answers.
    /^(?:ReplyError|SimpleError|ErrorReply) {2}(?:EXECABORT.*: )?(?:OOM|LOADING|READONLY|BUSY|MISCONF|(?:CLUSTER|MASTER)DOWN|TRYAGAIN|NOREPLICAS|NOAUTH|WRONGPASS|DENIED|ERR max)\b/,
    // MySQL's limits and logins that it files as syntax errors; SQLite; PostgREST; Prisma's connections.
    /^\S* (?:ER_(?:TOO_MANY_USER|USER_LIMIT|DBACCESS|BAD_DB)|SQLITE_(?!ERROR|TOOBIG|CONSTRAINT|MISMATCH|RANGE)|PGRST0|P10\d\d |P2024 )/,
  ],
  answer: [
    // Any other reply of MongoDB, Redis, SQLite or PostgREST, and Prisma's errors of a query.
    /^(?:Mongo(?:Server|BulkWrite)Error \d|(?:ReplyError|SimpleError|(?:Multi)?ErrorReply|WatchError) |\S* (?:SQLITE_|PGRST)|Prisma\w* P20(?:0\d|1[1-9]|2[0-35-7]|3[34]) )/,
    // Bad data and parameters, which MySQL files under its catch-all and Postgres under the connection.
    /^\S* (?:ER_\w*(?:WRONG_(?:VALUE|ARG)|MALFORMED|INVALID|NO_DEFAULT|VIOLATED|REGEXP|COLLATION|NOWAIT)|3819 Check|08P01 bind message)/,
    // Drizzle's `rollback()`, Mongoose's optimistic lock, JSON-RPC's bad requests and SMTP's bad addresses.
    /^(?:DrizzleError {2}Rollback$|VersionError {2}No matching|\S* (?:-32(?:60[0-2]|700) |EENVELOPE .*: 55[0-3]))/,
  ],
};
const ROWS = Object.entries(SIGNATURES) as [Finding, RegExp[]][];

/** Errors that are known by their class, code and message. */
export const signatures: Family = (error, { kind, code, message }) => {
  // ioredis lists the replies that made Redis discard a transaction.
  const reply = text(field(field(error.previousErrors, '0'), 'message'));
  const signature = `${error.clientVersion && code ? 'Prisma' : kind} ${code} ${reply || message}`;
  return ROWS.find(([, patterns]) => patterns.some((pattern) => pattern.test(signature)))?.[0];
};

/** Next's digests and code. The digest of an ordinary error is a hash. */
const NEXT = /^(?:NEXT_|DYNAMIC_SERVER_USAGE|HANGING_PROMISE|BAILOUT_TO| NEXT_STATIC_GEN_BAILOUT)/;

/** Calls that ended in this process, known by the fields of their errors. */
export const unsent: Family = (error, { kind, code, message }) => {
  // Next, React's postpone and TanStack Router.
  const isNext = NEXT.test(`${text(error.digest)} ${code}`);
  if (isNext || '$$typeof' in error || error.isNotFound === true) return 'control-flow';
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
