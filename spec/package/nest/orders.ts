// Takes a Nest app through an outage on the platform named in the arguments, and prints what it saw.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Catch, Controller, Get, Injectable, Module, Scope } from '@nestjs/common';
import type { ArgumentsHost, MiddlewareConsumer } from '@nestjs/common';
import { APP_FILTER, NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { HealthCheckService, TerminusModule } from '@nestjs/terminus';
import {
  CircuitBreakerRegistry,
  CircuitBroken,
  IsolatedCircuitError,
  ManualClock,
  ResilientFetchClient,
} from 'ofetch-breaker';
import { CircuitBreakerModule, CircuitHealthIndicator, withCircuit } from 'ofetch-breaker/nest';
import { of } from 'rxjs';

const clock = new ManualClock();
let upstreamStatus = 500;
const upstream = createServer((_, response) => response.writeHead(upstreamStatus).end('in stock'));

@Injectable({ scope: Scope.REQUEST })
class Rates {
  @CircuitBroken()
  async quote() {
    throw new Error('down');
  }
}

@Controller()
class OrdersController {
  constructor(
    private readonly client: ResilientFetchClient,
    private readonly registry: CircuitBreakerRegistry,
    private readonly rates: Rates,
    private readonly health: HealthCheckService,
    private readonly circuits: CircuitHealthIndicator,
  ) {}

  @Get('stock')
  stock() {
    return this.client.fetch('/stock?key=secret');
  }

  @Get('quote')
  quote() {
    return this.rates.quote();
  }

  @Get('observable')
  observable() {
    return of('value').pipe(withCircuit(this.registry.circuit('inventory')));
  }

  @Get('gated')
  gated() {}

  @Get('health')
  check() {
    return this.health.check([() => this.circuits.check('upstreams', { critical: ['inventory'] })]);
  }
}

@Catch(IsolatedCircuitError)
class OwnFilter {
  catch(_: unknown, host: ArgumentsHost) {
    host.switchToHttp().getResponse().status(418).send('mine');
  }
}

async function listen() {
  await once(upstream.listen(0, '127.0.0.1'), 'listening');
  return {
    baseURL: `http://127.0.0.1:${(upstream.address() as AddressInfo).port}`,
    circuit: { name: 'inventory', threshold: 1, breakDuration: 5000, clock },
  };
}

@Module({
  imports: [CircuitBreakerModule.forRootAsync({ useFactory: listen }), TerminusModule],
  controllers: [OrdersController],
  providers: [Rates, { provide: APP_FILTER, useClass: OwnFilter }],
})
class AppModule {
  constructor(private readonly client: ResilientFetchClient) {}

  configure(consumer: MiddlewareConsumer) {
    consumer.apply(() => this.client.fetch('/session')).forRoutes('gated');
  }
}

async function main() {
  const log: string[] = [];
  const write = (line: string, ...rest: unknown[]) => {
    if (rest.at(-1) === 'CircuitBreaker') log.push(line);
  };
  const adapter = process.argv[2] === 'Fastify' ? new FastifyAdapter() : new ExpressAdapter();
  const logger = { log: write, warn: write, error: write };
  const app = await NestFactory.create(AppModule, adapter, { logger, abortOnError: false });
  await app.listen(0, '127.0.0.1');
  const url = await app.getUrl();
  const registry = app.get(CircuitBreakerRegistry);
  const states = () => Object.fromEntries([...registry].map(({ name, state }) => [name, state]));

  const get = async (...paths: string[]) => {
    const answers: string[] = [];
    for (const path of paths) {
      const response = await fetch(url + path);
      const wait = response.headers.get('retry-after');
      const secret = (await response.text()).includes('secret');
      answers.push(`${path} ${response.status}${wait ? ` ${wait}s` : ''}${secret ? ' leak' : ''}`);
    }
    return answers;
  };

  const atStart = states();
  const outage = await get('/stock', '/stock', '/observable', '/gated', '/health');
  const method = await get('/quote', '/quote');
  upstreamStatus = 200;
  clock.advance(5000);
  const recovery = await get('/health', '/stock', '/observable');
  registry.circuit('inventory').isolate();
  const ownFilter = await get('/stock');
  await app.close();
  upstream.close();

  console.log(
    JSON.stringify({ atStart, outage, method, recovery, ownFilter, log, atEnd: states() }),
  );
}

void main();
