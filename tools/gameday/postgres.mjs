import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { freePort, HOST } from './programs.mjs';

let server;
let schemas = 0;

async function startServer(programs) {
  const folder = programs.folder();
  const [data, passwordFile] = ['data', 'password'].map((name) => join(folder, name));
  const access = { host: HOST, port: await freePort(), user: 'postgres', password: randomUUID() };
  writeFileSync(passwordFile, access.password);
  const login = ['-U', access.user, '--pwfile', passwordFile, '--auth', 'password'];
  programs.run('initdb', [data, '--no-sync', ...login]);

  const settings = Object.entries({
    listen_addresses: HOST,
    port: access.port,
    unix_socket_directories: '',
    max_connections: 300,
    fsync: 'off',
    log_min_messages: 'panic',
  }).map(([name, value]) => `--${name}=${value}`);
  await programs.serve('postgres', ['-D', data, ...settings], {
    check: () => newPool({ ...access, max: 1 }).query('SELECT 1'),
    stopSignal: 'SIGQUIT',
  });
  return access;
}

function newPool(options) {
  // Idle connections break when the server is stopped at the end.
  return new pg.Pool({ database: 'postgres', ...options }).on('error', () => {});
}

/** A shop's tables in a schema of their own: a `pool` with these options, and one for the `admin`. */
export async function createShop(programs, options) {
  const schema = `shop_${schemas++}`;
  const access = {
    ...(await (server ??= startServer(programs))),
    options: `-c search_path=${schema}`,
  };
  const admin = newPool(access);
  await admin.query(`CREATE SCHEMA ${schema}`);
  for (const table of ['orders', 'products']) {
    await admin.query(`CREATE TABLE ${table} AS SELECT generate_series(0, 999) AS id`);
  }
  return { admin, pool: newPool({ ...access, ...options }) };
}
