import { join } from 'node:path';
import { install, type Consumer } from './support/install';

const NEST = ['common', 'core', 'platform-express', 'platform-fastify', 'terminus'];

describe('an app on Nest 12', () => {
  let consumer: Consumer;

  beforeAll(async () => {
    consumer = await install([
      ...NEST.map((name) => `@nestjs/${name}@12`),
      'rxjs@7',
      'typescript@6.0',
      '@types/node@20',
      // Terminus 12 has an optional peer, MikroORM's module, that npm may resolve to one for Nest 11.
      '--legacy-peer-deps',
    ]);
    await consumer.copy(join(__dirname, 'nest/orders.ts'), 'orders.mts');
    await consumer.copy(join(__dirname, 'nest/orders.ts'), 'orders.cts');
    const compilerOptions = {
      module: 'nodenext',
      types: ['node'],
      strict: true,
      experimentalDecorators: true,
      emitDecoratorMetadata: true,
      skipLibCheck: true,
    };
    await consumer.write('tsconfig.json', JSON.stringify({ compilerOptions }));
    await consumer.bin('tsc');
  });

  it.each([
    ['Express', 'orders.mjs'],
    ['Fastify', 'orders.mjs'],
    ['Express', 'orders.cjs'],
    ['Fastify', 'orders.cjs'],
  ])('goes through an outage on %s, as %s, and exits by itself', async (platform, file) => {
    expect(JSON.parse(await consumer.node(file, platform))).toEqual({
      atStart: { inventory: 'closed', 'Rates.quote': 'closed' },
      outage: ['/stock 502', '/stock 503 5s', '/observable 503 5s', '/gated 503 5s', '/health 503'],
      method: ['/quote 500', '/quote 503 5s'],
      recovery: ['/health 200', '/stock 200', '/observable 200'],
      ownFilter: ['/stock 418'],
      log: [
        'Circuit "inventory" opened for 5 s (failures): 1 call failed (HTTP 500).',
        '"GET /stock" failed upstream: FetchError HTTP 500',
        'Circuit "Rates.quote" opened for 5 s (failures): 1 call failed (Error).',
        'Circuit "inventory" closed after 5 s, 3 refused',
        'Circuit "inventory" isolated by hand',
      ],
      atEnd: { inventory: 'closed', 'Rates.quote': 'closed' },
    });
  });
});
