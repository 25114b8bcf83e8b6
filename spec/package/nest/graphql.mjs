// Queries a GraphQL app through an outage, with the filter and without, and prints what came back.
import { Module } from '@nestjs/common';
import { ApolloDriver } from '@nestjs/apollo';
import { NestFactory } from '@nestjs/core';
import { GraphQLModule, Query, Resolver } from '@nestjs/graphql';
import { CircuitBroken } from 'ofetch-breaker';
import { CircuitBreakerModule } from 'ofetch-breaker/nest';

class Rates {
  async quote() {
    throw new Error('down');
  }
}

// JavaScript has no decorator syntax yet.
const method = Object.getOwnPropertyDescriptor(Rates.prototype, 'quote');
const decorated = Reflect.decorate([Query(), CircuitBroken()], Rates.prototype, 'quote', method);
Object.defineProperty(Rates.prototype, 'quote', decorated);
Resolver()(Rates);

async function outage(filter) {
  class AppModule {}
  Module({
    imports: [
      CircuitBreakerModule.forRoot({ filter, circuit: { threshold: 1 } }),
      GraphQLModule.forRoot({
        driver: ApolloDriver,
        typeDefs: 'type Query { quote: Float }',
        includeStacktraceInErrorResponses: false,
      }),
    ],
    providers: [Rates],
  })(AppModule);
  const app = await NestFactory.create(AppModule, { logger: false, abortOnError: false });
  await app.listen(0, '127.0.0.1');

  const query = async () => {
    const response = await fetch(`${await app.getUrl()}/graphql`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ query: '{ quote }' }),
    });
    const retryAfter = response.headers.get('retry-after');
    return { status: response.status, retryAfter, body: await response.json() };
  };
  const answers = [await query(), await query()];
  await app.close();
  return answers;
}

console.log(JSON.stringify({ withFilter: await outage(true), without: await outage(false) }));
