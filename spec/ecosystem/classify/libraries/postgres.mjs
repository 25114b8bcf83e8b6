import { createServer } from 'node:net';
import { PGlite } from '@electric-sql/pglite';
import { PGLiteSocketServer } from '@electric-sql/pglite-socket';
import { sql, TransactionRollbackError } from 'drizzle-orm';
import { drizzle } from 'drizzle-orm/node-postgres';
import knex from 'knex';
import pg from 'pg';
import { DataTypes, Sequelize } from 'sequelize';
import { DataSource, EntitySchema } from 'typeorm';
import { HOST, listen, TYPED } from './servers.mjs';

const raise = (state) => `do $$ begin raise '${TYPED}' using errcode = '${state}'; end $$`;

const STATEMENTS = [
  ['a duplicate key', 'answer', `insert into users values ('${TYPED}')`],
  ['a bad uuid', 'answer', `select '${TYPED}'::uuid`],
  ['a syntax error', 'answer', `select ${TYPED} ${TYPED} ${TYPED}`],
  ['a missing table', 'answer', `select * from ${TYPED}`],
  ["a trigger's exception", 'answer', raise('P0001')],
  ['a serialization failure', 'answer', raise('40001')],
  ['a broken connection', 'failure', raise('08006')],
  ['a read-only server', 'failure', raise('25006')],
  ['too many connections', 'failure', raise('53300')],
  ['a shutdown', 'failure', raise('57P01')],
  ['corrupt data', 'failure', raise('XX001')],
  ['a wrong password', 'failure', raise('28P01')],
  ['a missing database', 'failure', raise('3D000')],
  ['a statement timeout', 'timeout', raise('57014')],
];

export default async function (check) {
  const db = await PGlite.create();
  await db.exec(
    `create table users (email text primary key); insert into users values ('${TYPED}')`,
  );
  const server = new PGLiteSocketServer({ db, host: HOST, port: 0, maxConnections: 10 });
  await server.start();
  const url = `postgres://postgres:${TYPED}@${server.getServerConn()}/postgres`;

  const pool = new pg.Pool({ connectionString: url }).on('error', () => {});
  const columns = { email: { type: String, primary: true } };
  const entities = [new EntitySchema({ name: 'users', columns })];
  const typeorm = await new DataSource({ type: 'postgres', url, entities }).initialize();
  const builder = knex({ client: 'pg', connection: url, log: { warn() {} } });
  const sequelize = new Sequelize(url, { logging: false });
  const clients = {
    pg: (text) => pool.query(text),
    TypeORM: (text) => typeorm.query(text),
    Drizzle: (text) => drizzle(pool).execute(sql.raw(text)),
    Knex: (text) => builder.raw(text),
    Sequelize: (text) => sequelize.query(text.replaceAll('$$', () => '$body$')),
  };

  for (const [name, query] of Object.entries({ PGlite: (text) => db.query(text), ...clients })) {
    for (const [what, ending, text] of STATEMENTS) {
      await check(`${name}: ${what}`, ending, () => query(text));
    }
  }

  await check('pg: too few parameters', 'answer', () => pool.query('select $1::int, $2::int', [1]));

  const nobody = { email: `not ${TYPED}` };
  await check('TypeORM: no such entity', 'answer', () =>
    typeorm.getRepository('users').findOneByOrFail(nobody),
  );
  const email = { type: DataTypes.TEXT, primaryKey: true };
  await check('Sequelize: an empty result', 'answer', () =>
    sequelize
      .define('user', { email }, { timestamps: false })
      .findOne({ where: nobody, rejectOnEmpty: true }),
  );
  await check('Drizzle: rollback()', 'answer', () =>
    Promise.reject(new TransactionRollbackError()),
  );

  const hung = { host: HOST, port: await listen(createServer()), connectionTimeoutMillis: 20 };
  await check('pg: a client cannot connect in time', 'timeout', () =>
    new pg.Client(hung).connect(),
  );
  await check('pg: a pool cannot connect in time', 'timeout', () => new pg.Pool(hung).query(''));

  await server.stop();
  for (const [name, query] of Object.entries(clients)) {
    await check(`${name}: a server that has stopped`, 'failure', () => query('select 1'));
  }
}
