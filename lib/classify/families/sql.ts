import { field } from '../../errors/find-cause';
import { text, type Family, type Finding } from '../finding';

/**
 * The SQLSTATEs of a server that is unwell: its connection (08), resources (53), operator (57, 70),
 * system (58, F0, HV, XX), a read-only or expired transaction (25), an unknown outcome (40003), and
 * MySQL's catch-all (HY). Any other, an application's own included, is an answer.
 */
const TROUBLE_STATES = /^(?:08|5[378]|70|F0|H[VY]|XX|25006|25P0[34]|40003)/;
const QUERY_CANCELED = '57014';

/** MySQL files much bad data under its catch-all, and its limits on users under syntax errors. */
const MYSQL_ANSWERS = /WRONG_VALUE|INVALID|NO_DEFAULT|VIOLATED|REGEXP|COLLATION|NOWAIT/;
const MYSQL_TROUBLE = /^ER_(?:TOO_MANY_USER|USER_LIMIT)/;

const SQLITE_ANSWERS = /^SQLITE_(?:ERROR|TOOBIG|CONSTRAINT|MISMATCH|RANGE)/;
/** The same five, as node:sqlite numbers them. */
const SQLITE_NUMBERS = [1, 18, 19, 20, 25];

/** SQL Server's classes from 17 up are the server's faults. So are these numbers of Azure's. */
const AZURE_TROUBLE = /^(?:1092\d|4\d{4})$/;

/** Prisma's query errors, less raw queries and those of the pool, transactions and connections. */
const PRISMA_ANSWERS = /^P20(?:0\d|1[1-9]|2[0-35-7]|3[34])$/;

/** Postgres, MySQL, SQLite and SQL Server drivers, the ORMs that copy their fields, and Prisma. */
export const sql: Family = (error, { code }) => {
  if (!code) return undefined;
  if (code === 'UNDEFINED_VALUE') return 'invalid'; // postgres.js
  if (error.sqlState) {
    if (MYSQL_TROUBLE.test(code)) return 'trouble';
    return MYSQL_ANSWERS.test(code) ? 'answer' : ofState(error.sqlState);
  }
  // Postgres. Applications' errors have severities too. Bun's client keeps the state in `errno`.
  if (error.routine || (error.severity === 'ERROR' && /^(?:\d|P0)/.test(code))) {
    return ofState(error.errno ?? code);
  }
  if (error.clientVersion) {
    if (PRISMA_ANSWERS.test(code)) return 'answer';
    const driver = field(field(error.meta, 'driverAdapterError'), 'cause');
    return ofState(field(error.meta, 'code') ?? field(driver, 'originalCode'));
  }
  const isAnswer =
    SQLITE_ANSWERS.test(code) ||
    (code === 'ERR_SQLITE_ERROR' && SQLITE_NUMBERS.includes(Number(error.errcode) & 255)) ||
    (code === 'EREQUEST' && Number(error.class) < 17 && !AZURE_TROUBLE.test(String(error.number)));
  return isAnswer ? 'answer' : undefined;
};

function ofState(value: unknown): Finding | undefined {
  const state = text(value);
  // Node's codes of five letters, such as EPIPE, have no digit.
  if (state.length !== 5 || !/\d/.test(state)) return undefined;
  if (state === QUERY_CANCELED) return 'timeout';
  return TROUBLE_STATES.test(state) ? 'trouble' : 'answer';
}
