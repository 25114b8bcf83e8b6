import { field } from '../../support/values';
import { text, type Family } from '../finding';
import { isRateLimit } from '../retry-after';
import { errorStatus } from '../status-of';
import { words } from './words';

/** gRPC's UNKNOWN, INTERNAL, UNAVAILABLE and DATA_LOSS. 4 is its deadline, and 8 its rate limit. */
const GRPC_TROUBLE = [2, 13, 14, 15];

/** Errors that carry an HTTP status. */
export const http: Family = (error, traits) => {
  const status = errorStatus(error);
  if (status === undefined) return undefined;
  // The response began well, and then broke off or could not be read. Or its body says no.
  if (status < 300) return words(error, traits) ?? (error.cause ? 'trouble' : undefined);
  // got leaves a redirect's response on the error of the request that followed it.
  if (status < 400) return field(error.cause, 'name') ? undefined : status;
  if (error.$metadata && traits.kind.startsWith('RequestTimeout')) return 'timeout'; // S3's 400
  const isLimited = isRateLimit(error, status) || (status < 500 && words(error, traits) === 429);
  return isLimited ? 429 : status;
};

/** A number for a code: an HTTP status, or gRPC's, also through Connect and Nest's `RpcException`. */
export const numbers: Family = (error) => {
  const status = error.getError ? error.error : error;
  const [code, details] = [field(status, 'code'), field(status, 'details')];
  if (typeof code !== 'number' || code < 1 || code >= 600) return undefined;
  if (code >= 400) return code;
  const isGrpc = error.getError ?? (typeof details === 'string' || (error.metadata && details));
  if (!isGrpc || code > 16) return undefined;
  if (code === 4 || code === 8) return code === 4 ? 'timeout' : 429;
  if (code > 1) return GRPC_TROUBLE.includes(code) ? 'trouble' : 'answer';
  // A server can send CANCELLED too, as when it shuts down.
  const isCallers =
    typeof details === 'string' ? /^Cancelled (?:on|by) /.test(details) : !error.isWireError;
  return isCallers ? 'cancellation' : 'trouble';
};

/**
 * The SQLSTATEs of a server that is unwell: its connection (08), resources (53), operator (57, 70),
 * system (58, F0, HV, XX), a read-only or expired transaction (25), an unknown outcome (40003), and
 * MySQL's catch-all (HY). Or it turns this service away (28, 3D). Any other is an answer.
 */
const TROUBLE_STATES = /^(?:08|28|3D|5[378]|70|F0|H[VY]|XX|25006|25P0[34]|40003)/;
/** SQL Server's classes from 17 up are the server's faults. So are Azure's limits and failovers. */
const AZURE_TROUBLE = /^(?:109[23]\d|40(?:143|197|501|54[049]|55\d|613)|499\d\d)$/;
/** node:sqlite's numbers for ERROR, TOOBIG, CONSTRAINT, MISMATCH and RANGE. */
const SQLITE_ANSWERS = [1, 18, 19, 20, 25];
const PRISMA_ENGINE = /(?:state|PostgresError \{ code): "(\w+)"/;

/** A SQLSTATE, wherever it is kept, and the numbers that two drivers have in its place. */
export const sql: Family = (error, { code, message }) => {
  if (code === 'ERR_SQLITE_ERROR' || (code === 'EREQUEST' && error.class)) {
    const isAnswer = error.class
      ? Number(error.class) < 17 && !AZURE_TROUBLE.test(text(error.number))
      : SQLITE_ANSWERS.includes(Number(error.errcode) & 255);
    return isAnswer ? 'answer' : 'trouble';
  }
  // Any error may have a code of five digits, so it takes a sign of Postgres, or a class of bad data.
  const isBadData = message && typeof error.code === 'string' && /^2[23]/.test(code);
  const hasSign = /^(?:\d|P0|XX)/.test(code) && (error.severity ?? 'hint' in error);
  const state = text(
    error.sqlState ??
      error.sqlstate ??
      (error.originalCode && (error.state ?? error.originalCode)) ?? // Prisma's drivers
      (error.clientVersion && (field(error.meta, 'code') ?? PRISMA_ENGINE.exec(message)?.[1])) ??
      ((error.routine || hasSign || isBadData) && (error.errno ?? code)), // Bun's is in `errno`
  );
  // Node's codes of five letters, such as EPIPE, have no digit.
  if (state.length !== 5 || !/\d/.test(state)) return undefined;
  // `lock_timeout` shares its state with NOWAIT, which is an answer.
  if (state === '57014' || (state === '55P03' && !message.includes('not obtain'))) return 'timeout';
  return TROUBLE_STATES.test(state) ? 'trouble' : 'answer';
};
