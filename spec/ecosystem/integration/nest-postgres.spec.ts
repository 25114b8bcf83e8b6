import { spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { inspect } from 'node:util';
import { Catch, Controller, Get, Injectable, Param, type ArgumentsHost } from '@nestjs/common';
import { CircuitBroken, defaultRegistry } from 'ofetch-breaker';
import { CircuitBreakerModule } from 'ofetch-breaker/nest';
import { DataSource, EntitySchema, TypeORMError } from 'typeorm';
import { closeLater, logged, serve } from '../../nest/support/apps';

/** PGlite is WebAssembly that Jest cannot load, so it runs in a process of its own. */
const DATABASE = `
  const { PGlite } = require('@electric-sql/pglite');
  const { PGLiteSocketServer } = require('@electric-sql/pglite-socket');
  process.on('disconnect', () => process.exit());
  PGlite.create().then(async (db) => {
    await db.exec('create table users (id uuid primary key, email text unique)');
    const server = new PGLiteSocketServer({ db, host: '127.0.0.1', port: 0, maxConnections: 10 });
    await server.start();
    process.send(server.getServerConn());
  });`;

const User = new EntitySchema<{ id: string; email: string }>({
  name: 'users',
  columns: { id: { type: 'uuid', primary: true }, email: { type: 'text' } },
});

@Injectable()
class Users {
  constructor(private readonly source: DataSource) {}

  @CircuitBroken()
  find(id: string) {
    return this.source.manager.findOneByOrFail(User, { id });
  }

  @CircuitBroken()
  async signUp(email: string) {
    const id = randomUUID();
    await this.source.manager.insert(User, { id, email });
    return { id };
  }
}

@Controller()
class UsersController {
  constructor(private readonly users: Users) {}

  @Get('users/:id')
  find(@Param('id') id: string) {
    return this.users.find(id);
  }

  @Get('sign-up/:email')
  signUp(@Param('email') email: string) {
    return this.users.signUp(email);
  }
}

/** Without a filter, Nest itself would log each of these errors with its parameters. */
@Catch(TypeORMError)
class QueryFilter {
  catch(_: unknown, host: ArgumentsHost) {
    host.switchToHttp().getResponse().status(422).json({});
  }
}

let database: ChildProcess;

afterEach(() => database.kill());

async function setUp() {
  database = spawn(process.execPath, ['--eval', DATABASE], {
    cwd: __dirname,
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
  const [address] = await once(database, 'message');
  const url = `postgres://postgres:secret@${address}/postgres`;
  const source = new DataSource({ type: 'postgres', url, entities: [User], poolSize: 1 });
  await source.initialize();
  closeLater({ close: () => source.destroy() });
  return serve(
    'Express',
    {
      imports: [CircuitBreakerModule.forRoot()],
      controllers: [UsersController],
      providers: [Users, { provide: DataSource, useValue: source }],
    },
    (app) => app.useGlobalFilters(new QueryFilter()),
  );
}

it('a Nest app on Postgres is cut off by an outage, not by bad input, and keeps no input', async () => {
  const { get } = await setUp();
  const statusOf = async (path: string) => (await get(path)).status;
  const { id } = (await get('/sign-up/secret@a.test')).body;

  for (let round = 0; round < 5; round++) {
    for (const bad of ['/users/secret', `/users/${randomUUID()}`, '/sign-up/secret@a.test']) {
      for (let call = 0; call < 10; call++) expect(await statusOf(bad)).toBe(422);
    }
    expect(await statusOf(`/users/${id}`)).toBe(200);
    expect(await statusOf(`/sign-up/secret${round}@a.test`)).toBe(200);
  }
  expect(logged).toEqual([]);

  database.kill();
  await once(database, 'exit');
  // After a run of successes, failures must last a moment before they open a circuit.
  for (const path of [`/users/${id}`, '/sign-up/secret@b.test']) {
    while ((await statusOf(path)) !== 503);
  }

  const circuits = [...defaultRegistry].map((circuit) => circuit.snapshot());
  expect(circuits).toMatchObject([
    { state: 'open', lastHandled: 'Error ECONNREFUSED' },
    { state: 'open', lastHandled: 'Error ECONNREFUSED' },
  ]);
  expect(logged.filter(({ context }) => context === 'CircuitBreaker')).toHaveLength(2);
  const kept = inspect([logged, circuits, JSON.stringify(defaultRegistry)], {
    depth: null,
    maxArrayLength: null,
    maxStringLength: null,
  });
  expect(kept).not.toContain('secret');
  expect(kept).not.toContain(id);
}, 60_000);
