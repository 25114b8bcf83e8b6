import { inspect } from 'node:util';
import {
  Catch,
  ConflictException,
  Controller,
  Get,
  Injectable,
  Module,
  Res,
  Scope,
  UseFilters,
  type ArgumentsHost,
  type MiddlewareConsumer,
  type Type,
} from '@nestjs/common';
import { APP_FILTER, BaseExceptionFilter, HttpAdapterHost } from '@nestjs/core';
import {
  BrokenCircuitError,
  defaultRegistry,
  FetchError,
  ManualClock,
  OriginCircuit,
  ResilientFetchClient,
  TimeoutError,
} from 'ofetch-breaker';
import { BrokenCircuitFilter, CircuitBreakerModule } from 'ofetch-breaker/nest';
import { NEVER, timeout } from 'rxjs';
import { cutShort, stall } from '../support/replies';
import { TestServer } from '../support/test-server';
import { logged, PLATFORMS, serve } from './support/apps';

/** What the app's one route does. */
let handle: (client: ResilientFetchClient) => unknown;

@Injectable()
class Route {
  constructor(readonly client: ResilientFetchClient) {}

  @Get(['orders', 'orders/:email'])
  orders() {
    return handle(this.client);
  }
}

@Controller()
class Orders extends Route {}

const refuse = () => Promise.reject(new BrokenCircuitError('http://billing.internal', 1500));

const app = (options = {}) => ({
  imports: [CircuitBreakerModule.forRoot({ retry: 0, ...options })],
  controllers: [Orders],
});

function teapotFor(...errors: Type[]) {
  @Catch(...errors)
  class Teapot {
    catch(_: unknown, host: ArgumentsHost) {
      host.switchToHttp().getResponse().status(418).send('mine');
    }
  }
  return Teapot;
}

beforeEach(() => {
  handle = refuse;
});

describe.each(PLATFORMS)('on %s', (platform) => {
  describe('a refusal', () => {
    it('becomes 503 with Retry-After rounded up, a body that names no host, and no log line', async () => {
      const clock = new ManualClock();
      const upstream = await TestServer.start(500);
      handle = (client) => client.fetch(upstream.url);
      const { get } = await serve(
        platform,
        app({ circuit: { threshold: 1, breakDuration: 5000, clock } }),
      );
      await get('/orders');
      logged.length = 0;

      const waits: unknown[] = [];
      for (const step of [0, 999, 1, 3999]) {
        clock.advance(step);
        const { status, headers, body } = await get('/orders');
        expect(status).toBe(503);
        expect(body).toEqual({
          statusCode: 503,
          error: 'Service Unavailable',
          message: 'Circuit breaker is open',
        });
        waits.push(headers.get('retry-after'));
      }

      expect(waits).toEqual(['5', '5', '4', '1']);
      expect(logged).toEqual([]);
    });

    it('by an isolated circuit has no Retry-After', async () => {
      const { get } = await serve(platform, app());
      defaultRegistry.circuit('db').isolate();
      handle = () => defaultRegistry.circuit('db').acquire();

      const { status, headers, body } = await get('/orders');

      expect([status, body.message]).toEqual([503, 'Circuit breaker is isolated']);
      expect(headers.has('retry-after')).toBe(false);
    });

    it('is answered from middleware too', async () => {
      @Module({})
      class Gate {
        configure(consumer: MiddlewareConsumer) {
          consumer.apply(refuse).forRoutes('orders');
        }
      }
      handle = () => 'not reached';
      const { get } = await serve(platform, { ...app(), imports: [...app().imports, Gate] });

      const { status, headers } = await get('/orders');

      expect([status, headers.get('retry-after')]).toEqual([503, '2']);
    });

    it("keeps the app's CORS headers", async () => {
      const { get } = await serve(platform, app(), (it) => it.enableCors());
      const { status, headers } = await get('/orders');
      expect([status, headers.get('access-control-allow-origin')]).toEqual([503, '*']);
    });

    it('ends a response that has begun', async () => {
      @Controller()
      class Stream {
        @Get()
        stream(@Res() response) {
          (response.raw ?? response).write('begun');
          return refuse();
        }
      }
      const { get } = await serve(platform, { ...app(), controllers: [Stream] });
      expect(await get('/')).toMatchObject({ status: 200, body: 'begun' });
    });
  });

  describe('an uncaught error', () => {
    const FAILED = { statusCode: 502, error: 'Bad Gateway', message: 'An upstream request failed' };
    const TIMED_OUT = {
      statusCode: 504,
      error: 'Gateway Timeout',
      message: 'An upstream request timed out',
    };

    it.each([401, 404, 500, 504])(
      'for a %i becomes 502 with fixed text, and is logged with the pattern of its route and no error text',
      async (upstreamStatus) => {
        const upstream = await TestServer.start(upstreamStatus);
        handle = (client) => client.fetch(`${upstream.url}/pay`, { query: { key: 'secret' } });
        const { get } = await serve(platform, app());

        const { status, body } = await get('/orders/secret@example.com?session=secret');

        expect([status, body]).toEqual([502, FAILED]);
        expect(logged).toEqual([
          {
            level: 'error',
            context: 'CircuitBreaker',
            message: `"GET /orders/:email" failed upstream: FetchError HTTP ${upstreamStatus}`,
          },
        ]);
        expect(inspect(logged)).not.toContain('secret');
      },
    );

    it('for a dropped connection becomes 502', async () => {
      const upstream = await TestServer.start((request) => request.destroy());
      handle = (client) => client.fetch(`${upstream.url}?key=secret`);
      const { get } = await serve(platform, app());

      expect(await get('/orders')).toMatchObject({ status: 502, body: FAILED });
      expect(inspect(logged)).not.toContain('secret');
    });

    it.each([
      ['the client', (client: ResilientFetchClient, url: string) => client.fetch(url)],
      [
        'native',
        async (client: ResilientFetchClient, url: string) => (await client.native(url)).text(),
      ],
    ])('for a body that is cut short under %s becomes 502', async (_, read) => {
      const upstream = await TestServer.start(cutShort());
      handle = (client) => read(client, upstream.url);
      const { get } = await serve(platform, app());
      expect(await get('/orders')).toMatchObject({ status: 502, body: FAILED });
    });

    it('from middleware is logged without its path', async () => {
      @Module({})
      class Gate {
        configure(consumer: MiddlewareConsumer) {
          consumer.apply(() => Promise.reject(new TimeoutError())).forRoutes('orders/:email');
        }
      }
      const { get } = await serve(platform, { ...app(), imports: [...app().imports, Gate] });
      expect((await get('/orders/secret')).status).toBe(504);
      expect(logged).toMatchObject([{ message: expect.stringMatching(/^"GET .*: TimeoutError$/) }]);
      expect(inspect(logged)).not.toContain('secret');
    });

    it.each([
      [
        "a function's timeout",
        () => new OriginCircuit().execute(() => new Promise(() => {}), { timeout: 1 }),
      ],
      [
        'a body that stalls',
        async (client: ResilientFetchClient) =>
          client.fetch((await TestServer.start(stall())).url, { timeout: 50 }),
      ],
      ["RxJS's timeout()", () => NEVER.pipe(timeout(1))],
    ])('for %s becomes 504', async (_, route) => {
      handle = route;
      const { get } = await serve(platform, app());
      expect(await get('/orders')).toMatchObject({ status: 504, body: TIMED_OUT });
    });

    it('for a timeout becomes 504', async () => {
      const upstream = await TestServer.start(() => {});
      handle = (client) => client.fetch(upstream.url, { timeout: 1 });
      const { get } = await serve(platform, app());
      expect(await get('/orders')).toMatchObject({ status: 504, body: TIMED_OUT });
    });

    it.each(['ETIMEDOUT', 'UND_ERR_CONNECT_TIMEOUT', 'UND_ERR_HEADERS_TIMEOUT'])(
      "for the transport's own %s becomes 504",
      async (code) => {
        const fetch = () => Promise.reject(new TypeError('fetch failed', { cause: { code } }));
        handle = (client) => client.fetch('http://127.0.0.1:1');
        const { get } = await serve(platform, app({ fetch }));
        expect(await get('/orders')).toMatchObject({ status: 504, body: TIMED_OUT });
      },
    );

    it('from another copy of ofetch is treated alike', async () => {
      const upstream = await TestServer.start(401);
      await jest.isolateModulesAsync(async () => {
        const other = await import('ofetch');
        expect(other.FetchError).not.toBe(FetchError);
        handle = () => other.ofetch(upstream.url);
      });
      const { get } = await serve(platform, app());
      expect(await get('/orders')).toMatchObject({ status: 502, body: FAILED });
    });
  });

  describe("Nest's usual handling stays", () => {
    it.each([
      ['an Error', new Error('bug'), 500],
      ['a TypeError', new TypeError('bug'), 500],
      ['a string', 'bug', 500],
      ['an HttpException', new ConflictException(), 409],
      [
        'an HttpException caused by a refusal',
        new ConflictException('mine', { cause: new BrokenCircuitError('db', 1) }),
        409,
      ],
    ])('for %s', async (_, error, status) => {
      handle = () => Promise.reject(error);
      const plain = await serve(platform, app({ filter: false }));
      const filtered = await serve(platform, app());

      const { body } = await plain.get('/orders');

      expect(await filtered.get('/orders')).toMatchObject({ status, body });
    });

    it.each([
      ['forRoot', CircuitBreakerModule.forRoot({ filter: false })],
      ['a factory', CircuitBreakerModule.forRootAsync({ useFactory: () => ({ filter: false }) })],
      [
        'forRootAsync',
        CircuitBreakerModule.forRootAsync({ filter: false, useFactory: () => ({}) }),
      ],
    ])('for a refusal too, with filter: false from %s', async (_, module) => {
      const { get } = await serve(platform, { ...app(), imports: [module] });
      const { status, headers } = await get('/orders');
      expect([status, headers.has('retry-after')]).toEqual([503, false]);
    });
  });

  describe("the app's own filter wins", () => {
    const Teapot = teapotFor(BrokenCircuitError);

    it.each([
      ['for the error', { useClass: Teapot }],
      ['for every error', { useClass: teapotFor() }],
      ['that is request-scoped', { useClass: Teapot, scope: Scope.REQUEST }],
    ])('as an APP_FILTER %s', async (_, provider) => {
      const providers = [{ provide: APP_FILTER, ...provider }];
      const { get } = await serve(platform, { ...app(), providers });
      expect((await get('/orders')).status).toBe(418);
    });

    it('from a module that is imported earlier', async () => {
      @Module({ providers: [{ provide: APP_FILTER, useClass: Teapot }] })
      class Errors {}
      const { get } = await serve(platform, { ...app(), imports: [Errors, ...app().imports] });
      expect((await get('/orders')).status).toBe(418);
    });

    it('on a controller', async () => {
      @Controller()
      @UseFilters(Teapot)
      class Own extends Route {}
      const { get } = await serve(platform, { ...app(), controllers: [Own] });
      expect((await get('/orders')).status).toBe(418);
    });

    it('through useGlobalFilters(), for the errors that it names and no others', async () => {
      const upstream = await TestServer.start(500);
      const own = new (teapotFor(FetchError))();
      const { get } = await serve(platform, app(), (it) => it.useGlobalFilters(own));
      expect((await get('/orders')).status).toBe(503);

      handle = (client) => client.fetch(upstream.url);
      expect((await get('/orders')).status).toBe(418);
    });
  });

  describe('beside a catch-all filter', () => {
    it('answers when it is listed after that', async () => {
      const providers = [teapotFor(), BrokenCircuitFilter].map((useClass) => ({
        provide: APP_FILTER,
        useClass,
      }));
      const { get } = await serve(platform, { ...app(), providers });
      expect((await get('/orders')).headers.get('retry-after')).toBe('2');

      handle = () => Promise.reject(new Error('bug'));
      expect((await get('/orders')).status).toBe(418);
    });

    it('answers what that hands over', async () => {
      @Catch()
      class Reporter extends BaseExceptionFilter {
        constructor(private readonly breaker: BrokenCircuitFilter) {
          super();
        }

        override catch(error: unknown, host: ArgumentsHost) {
          if (this.breaker.handles(error)) this.breaker.catch(error, host);
          else super.catch(error, host);
        }
      }
      const providers = [{ provide: APP_FILTER, useClass: Reporter }];
      const { get } = await serve(platform, { ...app(), providers });
      expect((await get('/orders')).headers.get('retry-after')).toBe('2');

      handle = () => Promise.reject(new Error('bug'));
      expect((await get('/orders')).status).toBe(500);
    });
  });

  it('the filter can be installed by hand', async () => {
    const { get } = await serve(platform, app({ filter: false }), (it) =>
      it.useGlobalFilters(new BrokenCircuitFilter(it.get(HttpAdapterHost))),
    );
    expect((await get('/orders')).headers.get('retry-after')).toBe('2');
  });
});
