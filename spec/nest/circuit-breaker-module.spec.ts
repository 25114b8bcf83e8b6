import { Injectable, Module } from '@nestjs/common';
import { ConfigModule, ConfigService } from '@nestjs/config';
import {
  CircuitBreakerRegistry,
  CircuitBroken,
  CircuitOptionsError,
  CircuitStateProvider,
  defaultRegistry,
  ResilientFetchClient,
} from 'ofetch-breaker';
import { CircuitBreakerModule, CircuitHealthIndicator } from 'ofetch-breaker/nest';
import { rejection } from '../support/rejection';
import { TestServer } from '../support/test-server';
import { compile, start } from './support/apps';

@Injectable()
class Rates {
  @CircuitBroken()
  async quote() {
    throw new Error('down');
  }
}

describe('CircuitBreakerModule', () => {
  it('provides a client, the default registry and the indicator to modules that do not import it', async () => {
    @Injectable()
    class Consumer {
      constructor(
        readonly client: ResilientFetchClient,
        readonly registry: CircuitBreakerRegistry,
        readonly indicator: CircuitHealthIndicator,
      ) {}
    }
    @Module({ providers: [Consumer] })
    class Feature {}

    const app = await start({ imports: [Feature, CircuitBreakerModule.forRoot()] });

    const { client, registry, indicator } = app.get(Consumer);
    expect(registry).toBe(defaultRegistry);
    expect(client.registry).toBe(defaultRegistry);
    expect(indicator).toBeInstanceOf(CircuitHealthIndicator);
  });

  it('gives the client its options, and keeps `filter` from fetch', async () => {
    const server = await TestServer.start();
    const transport = jest.fn(fetch);
    const options = { baseURL: server.url, headers: { 'x-app': 'orders' }, fetch: transport };
    const app = await start({
      imports: [CircuitBreakerModule.forRoot({ ...options, filter: true })],
    });
    expect(defaultRegistry.get(server.url)?.state).toBe('closed');

    await app.get(ResilientFetchClient).fetch('/items');

    expect(server.requests).toMatchObject([{ url: '/items', headers: { 'x-app': 'orders' } }]);
    expect(transport.mock.calls[0][1]).not.toHaveProperty('filter');
  });

  it('applies options from ConfigService to the client, the registry and decorated methods', async () => {
    const server = await TestServer.start(503);
    const app = await start({
      imports: [
        CircuitBreakerModule.forRootAsync({
          imports: [ConfigModule.forRoot({ ignoreEnvFile: true, load: [() => ({ limit: 1 })] })],
          inject: [ConfigService],
          useFactory: async (config: ConfigService) => ({
            circuit: { threshold: config.getOrThrow<number>('limit') },
          }),
        }),
      ],
      providers: [Rates],
    });

    await rejection(app.get(ResilientFetchClient).fetch(server.url));
    await rejection(app.get(Rates).quote());
    app.get(CircuitBreakerRegistry).circuit('db').acquire().fail(new Error('down'));

    expect([...defaultRegistry].map(({ name, state }) => [name, state])).toEqual([
      ['Rates.quote', 'open'],
      [server.url, 'open'],
      ['db', 'open'],
    ]);
  });

  it('has its options in force for a factory that calls out during the boot', async () => {
    const server = await TestServer.start(503);
    const useFactory = (client: ResilientFetchClient) =>
      client.fetch(server.url, { fallback: () => 'stale' });

    await compile({
      imports: [CircuitBreakerModule.forRoot({ circuit: { threshold: 1 } })],
      providers: [{ provide: 'catalogue', inject: [ResilientFetchClient], useFactory }],
    });

    expect(defaultRegistry.get(server.url)?.state).toBe('open');
  });

  it('lets registry.configure() change the options of its client at run time', async () => {
    const server = await TestServer.start(503);
    const app = await start({
      imports: [CircuitBreakerModule.forRoot({ circuit: { threshold: 50 } })],
    });

    app.get(CircuitBreakerRegistry).configure({ threshold: 1 });
    await rejection(app.get(ResilientFetchClient).fetch(server.url));

    expect(defaultRegistry.get(server.url)?.state).toBe('open');
  });

  it('gives `name` and `stateProvider` to the client alone, in one app after another', async () => {
    const server = await TestServer.start(503);
    const stateProvider = new CircuitStateProvider();
    const circuit = { name: 'billing', stateProvider, threshold: 1 };

    for (let boot = 0; boot < 2; boot++) {
      const imports = [CircuitBreakerModule.forRoot({ circuit })];
      const app = await start({ imports, providers: [Rates] });
      await rejection(app.get(Rates).quote());
      expect(stateProvider.state).toBe('closed');

      await rejection(app.get(ResilientFetchClient).fetch(server.url));
      expect(stateProvider.state).toBe('open');
      await app.close();
    }
  });
});

describe('bad options', () => {
  const bad = {
    filter: 'no',
    registry: new CircuitBreakerRegistry(),
    circuit: { treshold: 3, failureRatio: 50, stateProvider: new CircuitStateProvider() },
    breakDuration: 1000,
    baseURL: 'http://127.0.0.1:1',
  } as never;

  it.each([
    ['forRoot', () => CircuitBreakerModule.forRoot(bad)],
    ['forRootAsync', () => CircuitBreakerModule.forRootAsync({ useFactory: async () => bad })],
  ])('of %s stop the boot with every problem, and change nothing', async (_, module) => {
    const error = await rejection(compile({ imports: [module()] }));

    expect(error).toBeInstanceOf(CircuitOptionsError);
    expect(error.problems).toEqual([
      expect.stringMatching(/^filter must be true or false, got "no"/),
      expect.stringMatching(/^registry must be left out of the module/),
      expect.stringMatching(/^"treshold" is not an option/),
      expect.stringMatching(/^failureRatio must be a number from 0 to 1, got 50/),
      expect.stringMatching(/^stateProvider serves one circuit/),
      'breakDuration belongs inside circuit',
    ]);
    expect(defaultRegistry.size).toBe(0);
  });

  it.each([undefined, null, 'fast', { circuit: null }, { circuit: false }])(
    'include a factory that gives %j',
    async (result) => {
      const module = CircuitBreakerModule.forRootAsync({ useFactory: () => result as never });
      expect((await rejection(compile({ imports: [module] }))).problems).toEqual([
        expect.stringContaining('must be an object'),
      ]);
    },
  );

  it('include options put beside the factory, and a missing factory', () => {
    expect(() => CircuitBreakerModule.forRootAsync({ circuit: {} } as never)).toThrow(
      /useFactory must be a function.*\n- "circuit" is not an option/,
    );
  });
});
