// Errors of servers and runtimes that the specs do not start, cut down to the fields that matter.
import { FailureClassifier } from 'ofetch-breaker';

const mysql = (code: string, sqlState: string) => ({ name: 'Error', code, sqlState });
const mongo = (code: number) => ({ name: 'MongoServerError', code });
const mssql = (number: number, level: number) => ({ code: 'EREQUEST', number, class: level });
const prisma = (code: string, meta?: object) => ({ code, meta, clientVersion: '6.19.3' });
const adapter = (originalCode: string) => ({ driverAdapterError: { cause: { originalCode } } });
const driver = (cause: object) => prisma('P2039', { driverAdapterError: { cause } });
const engine = (error: string) => ({
  name: 'PrismaClientUnknownRequestError',
  clientVersion: '6.19.3',
  message: `ConnectorError(ConnectorError { user_facing_error: None, kind: QueryError(${error}) })`,
});
const postgres = (code: string, message: string) => ({ severity: 'ERROR', code, message });
const reply = (message: string) => ({ name: 'ReplyError', message });
const slack = (error: string) => ({ code: 'slack_webapi_platform_error', data: { error } });

const SHAPES: Record<string, [string, unknown][]> = {
  success: [
    ['MySQL: a duplicate key', mysql('ER_DUP_ENTRY', '23000')],
    ['MySQL: text for a number', mysql('ER_TRUNCATED_WRONG_VALUE_FOR_FIELD', 'HY000')],
    ['MySQL: a check constraint', mysql('ER_CHECK_CONSTRAINT_VIOLATED', 'HY000')],
    ['MySQL: a value outside an enum', mysql('WARN_DATA_TRUNCATED', '01000')],
    ['MySQL: too few parameters', mysql('ER_WRONG_ARGUMENTS', 'HY000')],
    ['Postgres: NOWAIT', postgres('55P03', 'could not obtain lock on row in relation "Item"')],
    ['Postgres: no privilege', postgres('42501', 'permission denied for table Item')],
    ['SQLite: a duplicate key', { code: 'SQLITE_CONSTRAINT_PRIMARYKEY' }],
    ['node:sqlite: a duplicate key', { code: 'ERR_SQLITE_ERROR', errcode: 1555 }],
    ['SQL Server: a duplicate key', mssql(2627, 14)],
    ['Azure SQL: an unsupported keyword', mssql(40517, 16)],
    ['Azure SQL: a write conflict', mssql(41302, 16)],
    ['MongoDB: no privilege', { ...mongo(13), message: 'not authorized on app' }],
    ['MongoDB: a duplicate key', mongo(11000)],
    ['MongoDB: a bad regular expression', mongo(51091)],
    ['MongoDB: a duplicate in a batch', { name: 'MongoBulkWriteError', code: 11000 }],
    ['Prisma: a duplicate key', prisma('P2002')],
    ['Prisma: no such record', prisma('P2025')],
    ['Prisma: a duplicate key in a raw query', prisma('P2010', adapter('23505'))],
    ['Prisma: a check on MariaDB', driver({ originalCode: '4025', code: 4025, state: '23000' })],
    [
      'Prisma: a raw duplicate on MariaDB',
      driver({ originalCode: '1062', kind: 'UniqueConstraintViolation' }),
    ],
    ["Prisma's engine: a check on MariaDB", engine('MysqlError { code: 4025, state: "23000" }')],
    ["Prisma's engine: a check on Postgres", engine('PostgresError { code: "23514" }')],
    ['Mongoose: a stale version', { name: 'VersionError', message: 'No matching document found' }],
    ['Kysely: no row', { name: 'NoResultError' }],
    ['TypeORM: a stale version', { name: 'OptimisticLockVersionMismatchError' }],
    ['ClickHouse: a syntax error', { code: '62', type: 'SYNTAX_ERROR' }],
    ['Slack: no such channel', slack('channel_not_found')],
    ['jose: an expired token', { code: 'ERR_JWT_EXPIRED' }],
    ['ldapts: a wrong password', { name: 'InvalidCredentialsError', code: 49 }],
    ['JSON-RPC: bad parameters', { code: -32602 }],
    ['Nodemailer: no such user', { code: 'EENVELOPE', message: 'rejected: 550 no such user' }],
    ['Objection: a duplicate key', { nativeError: { severity: 'ERROR', code: '23505' } }],
    ['MikroORM: no such entity', { name: 'NotFoundError', getEntity() {} }],
    ['Firestore: no permission', { name: 'FirebaseError', code: 'permission-denied' }],
  ],
  failure: [
    ['MySQL: a read-only server', mysql('ER_OPTION_PREVENTS_STATEMENT', 'HY000')],
    ['MySQL: too many connections', mysql('ER_TOO_MANY_USER_CONNECTIONS', '42000')],
    ['MySQL: a wrong password', mysql('ER_ACCESS_DENIED_ERROR', '28000')],
    ['MySQL: a database that is not ours', mysql('ER_DBACCESS_DENIED_ERROR', '42000')],
    ['Postgres: lock_timeout', postgres('55P03', 'canceling statement due to lock timeout')],
    ['PgBouncer: no connection', postgres('08P01', 'query_wait_timeout')],
    [
      'Sequelize: a wrong password',
      { name: 'SequelizeAccessDeniedError', original: mysql('ER_ACCESS_DENIED_ERROR', '28000') },
    ],
    ['Redis: NOAUTH', reply('NOAUTH Authentication required.')],
    ['Redis: a discarded transaction', reply('EXECABORT Transaction discarded because of: OOM')],
    ['SQLite: a locked file', { code: 'SQLITE_BUSY' }],
    ['node:sqlite: a locked file', { code: 'ERR_SQLITE_ERROR', errcode: 5 }],
    ['SQL Server: a full log', mssql(9002, 17)],
    ['SQL Server: a limit of Azure', mssql(10928, 16)],
    ['Azure SQL: a failover', mssql(40197, 16)],
    ['MongoDB: overload', mongo(433)],
    ['MongoDB: exhausted resources', mongo(402)],
    ['MongoDB: a wrong password', mongo(18)],
    ['MongoDB: no password', { ...mongo(13), message: 'Command find requires authentication' }],
    ['MongoDB: maxTimeMS', mongo(50)],
    ['MongoDB: an election', mongo(10107)],
    ['Prisma: no connection', prisma('P1001')],
    ['Prisma: an exhausted pool', prisma('P2024')],
    ['Prisma: a shutdown in a raw query', prisma('P2010', adapter('57P01'))],
    ["Prisma: MariaDB's pool", driver({ originalCode: '45028', code: 45028, state: 'HY000' })],
    ["Prisma's engine: a shutdown", engine('MysqlError { code: 1053, state: "08S01" }')],
    ['Slack: a rate limit', slack('ratelimited')],
    ['ClickHouse: no memory', { code: '241', type: 'MEMORY_LIMIT_EXCEEDED' }],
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
