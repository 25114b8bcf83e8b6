import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { install, type Consumer } from './support/install';

describe.each([
  { nest: 11, graphql: 13 },
  { nest: 12, graphql: 14 },
])('a GraphQL app on Nest $nest', ({ nest, graphql }) => {
  let consumer: Consumer;

  beforeAll(async () => {
    consumer = await install([
      ...['common', 'core', 'platform-express'].map((name) => `@nestjs/${name}@${nest}`),
      ...['graphql', 'apollo'].map((name) => `@nestjs/${name}@${graphql}`),
      '@apollo/server@5',
      '@as-integrations/express5@1',
      'graphql@16',
    ]);
    await consumer.copy(join(__dirname, 'nest/graphql.mjs'), 'main.mjs');
  });

  it('reports a refusal as a GraphQL error, just as it does without the filter', async () => {
    const { withFilter, without } = JSON.parse(await consumer.node('main.mjs'));

    expect(withFilter).toEqual(without);
    expect(withFilter[1]).toMatchObject({
      status: 200,
      retryAfter: null,
      body: { data: { quote: null }, errors: [{ message: 'Circuit breaker is open' }] },
    });
  });

  it('loads the module with neither Terminus nor OpenTelemetry installed', async () => {
    const installed = (name: string) => existsSync(join(consumer.dir, 'node_modules', name));
    expect(['@nestjs/terminus', '@opentelemetry/api'].filter(installed)).toEqual([]);

    const script = "typeof require('ofetch-breaker/nest').CircuitHealthIndicator";
    expect(await consumer.node('--print', script)).toBe('function\n');
  });
});
