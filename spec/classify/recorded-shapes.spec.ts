// Errors of servers and runtimes that the specs do not start, cut down to the fields that matter.
import { FailureClassifier } from 'ofetch-breaker';

const mysql = (code: string, sqlState: string) => ({ name: 'Error', code, sqlState });
const mongo = (code: number) => ({ name: 'MongoServerError', code });
const mssql = (number: number, level: number) => ({ code: 'EREQUEST', number, class: level });
const prisma = (code: string, meta?: object) => ({ code, meta, clientVersion: '6.19.3' });
const adapter = (originalCode: string) => ({ driverAdapterError: { cause: { originalCode } } });

const SHAPES: Record<string, [string, unknown][]> = {
  success: [
    ['MySQL: a duplicate key', mysql('ER_DUP_ENTRY', '23000')],
    ['MySQL: text for a number', mysql('ER_TRUNCATED_WRONG_VALUE_FOR_FIELD', 'HY000')],
    ['MySQL: a check constraint', mysql('ER_CHECK_CONSTRAINT_VIOLATED', 'HY000')],
    ['MySQL: a value outside an enum', mysql('WARN_DATA_TRUNCATED', '01000')],
    ['SQLite: a duplicate key', { code: 'SQLITE_CONSTRAINT_PRIMARYKEY' }],
    ['node:sqlite: a duplicate key', { code: 'ERR_SQLITE_ERROR', errcode: 1555 }],
    ['SQL Server: a duplicate key', mssql(2627, 14)],
    ['MongoDB: a duplicate key', mongo(11000)],
    ['MongoDB: a bad regular expression', mongo(51091)],
    ['MongoDB: a duplicate in a batch', { name: 'MongoBulkWriteError', code: 11000 }],
    ['Prisma: a duplicate key', prisma('P2002')],
    ['Prisma: no such record', prisma('P2025')],
    ['Prisma: a duplicate key in a raw query', prisma('P2010', adapter('23505'))],
    ['Objection: a duplicate key', { nativeError: { severity: 'ERROR', code: '23505' } }],
    ['MikroORM: no such entity', { name: 'NotFoundError', getEntity() {} }],
    ['Firestore: no permission', { name: 'FirebaseError', code: 'permission-denied' }],
  ],
  failure: [
    ['MySQL: a read-only server', mysql('ER_OPTION_PREVENTS_STATEMENT', 'HY000')],
    ['MySQL: too many connections', mysql('ER_TOO_MANY_USER_CONNECTIONS', '42000')],
    ['SQLite: a locked file', { code: 'SQLITE_BUSY' }],
    ['node:sqlite: a locked file', { code: 'ERR_SQLITE_ERROR', errcode: 5 }],
    ['SQL Server: a full log', mssql(9002, 17)],
    ['SQL Server: a limit of Azure', mssql(10928, 16)],
    ['MongoDB: maxTimeMS', mongo(50)],
    ['MongoDB: an election', mongo(10107)],
    ['Prisma: no connection', prisma('P1001')],
    ['Prisma: an exhausted pool', prisma('P2024')],
    ['Prisma: a shutdown in a raw query', prisma('P2010', adapter('57P01'))],
    ['Firestore: unavailable', { name: 'FirebaseError', code: 'unavailable' }],
    ['Deno: a bad redirect', new TypeError("Invalid URL: 'http://[' with base 'http://a.test/'")],
    ['ioredis: a transaction cut off', { name: 'AbortError', command: { name: 'exec' } }],
    ['workerd: a reset', new Error('Network connection lost.')],
  ],
  ignore: [
    ['Bun: a bad URL', new TypeError('fetch() URL is invalid')],
    ['Deno: a bad URL', new TypeError("Invalid URL: 'not a url'")],
    ['workerd: a bad URL', new TypeError('Invalid URL: not a url')],
    ['superstruct', { name: 'StructError' }],
    ['arktype', { name: 'TraversalError' }],
    ['MongoDB: a bad id', { name: 'BSONError' }],
    ['Prisma: a bad argument', { name: 'PrismaClientValidationError' }],
    ['postgres.js: an undefined parameter', { code: 'UNDEFINED_VALUE' }],
  ],
};

describe.each(Object.entries(SHAPES))('the verdict is %s', (verdict, shapes) => {
  it.each(shapes)('on %s', (_, error) => {
    expect(new FailureClassifier().classify({ type: 'error', error }, { name: 'db' })).toBe(
      verdict,
    );
  });
});
