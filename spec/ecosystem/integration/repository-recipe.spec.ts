import { spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { BrokenCircuitError, defaultRegistry, ManualClock, TimeoutError } from 'ofetch-breaker';
import { DataSource } from 'typeorm';
import { examples, runExample } from '../../support/doc-example';
import { rejection } from '../../support/rejection';

/** PGlite is WebAssembly that Jest cannot load, so it runs in a process of its own. */
const SERVER = `
  const { PGlite } = require('@electric-sql/pglite');
  const { PGLiteSocketServer } = require('@electric-sql/pglite-socket');
  process.on('disconnect', () => process.exit());
  PGlite.create().then(async (db) => {
    const server = new PGLiteSocketServer({ db, host: '127.0.0.1', port: 0 });
    await server.start();
    process.send(server.getServerConn());
  });`;

describe('the recipe for a database repository', () => {
  const { Users } = runExample(examples('recipes.md', 'A database repository')[0]);
  let server: ChildProcess;
  let db: DataSource;
  let users: InstanceType<typeof Users>;

  beforeAll(async () => {
    server = spawn(process.execPath, ['-e', SERVER], {
      cwd: __dirname,
      stdio: ['ignore', 1, 2, 'ipc'],
    });
    const [address] = await once(server, 'message');
    const url = `postgres://postgres@${address}/postgres`;
    db = await new DataSource({ type: 'postgres', url, poolSize: 1 }).initialize();
    await db.query('create table users (id uuid primary key, email text unique)');
    defaultRegistry.configure({ clock: new ManualClock() });
    users = new Users(db);
  }, 120_000);

  afterEach(() => {
    jest.useRealTimers();
    defaultRegistry.reset();
  });

  afterAll(async () => {
    server.kill('SIGKILL');
    await db.destroy();
  });

  it('serves a valid call after a flood of bad ids and duplicates', async () => {
    const id = randomUUID();
    await users.signUp(id, 'a@example.com');
    for (let call = 0; call < 20; call++) {
      expect(await rejection(users.find('bad'))).toMatchObject({ code: '22P02' });
      const again = users.signUp(randomUUID(), 'a@example.com');
      expect(await rejection(again)).toMatchObject({ code: '23505' });
    }
    expect(await users.find(id)).toEqual({ email: 'a@example.com' });
  });

  it('commits nothing for a call that has timed out', async () => {
    const [id, transaction] = [randomUUID(), jest.spyOn(db, 'transaction')];
    jest.useFakeTimers({ doNotFake: ['nextTick', 'setImmediate'] });
    const call = rejection(users.signUp(id, 'late@example.com'));
    jest.advanceTimersByTime(2000);
    expect(await call).toBeInstanceOf(TimeoutError);

    await Promise.allSettled([transaction.mock.results[0].value]);
    expect(await users.find(id)).toBeUndefined();
  });

  it('stops all its methods once the database has gone', async () => {
    server.kill('SIGKILL');
    await once(server, 'exit');
    for (let call = 0; call < 5; call++) await rejection(users.find(randomUUID()));
    const refusal = await rejection(users.signUp(randomUUID(), 'b@example.com'));
    expect([refusal, refusal.circuit]).toEqual([expect.any(BrokenCircuitError), 'Users']);
  });
});
