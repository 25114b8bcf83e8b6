import { join } from 'node:path';
import { devDependencies } from '../../package.json';
import { install, type Consumer } from './support/install';

const pinned = (name: keyof typeof devDependencies) => `${name}@${devDependencies[name]}`;

describe.each([
  ['with skipLibCheck', true, []],
  // ofetch's declarations import undici, which it does not depend on.
  ['without skipLibCheck, and with undici', false, ['undici@6', pinned('@types/node')]],
])("a consumer's strict tsc, %s", (_setting, skipLibCheck, packages) => {
  let consumer: Consumer;

  beforeAll(async () => {
    consumer = await install([pinned('typescript'), ...packages]);
  });

  it.each([
    ['node16 ESM', 'use.mts', { module: 'node16' }],
    ['node16 CommonJS', 'use.cts', { module: 'node16', experimentalDecorators: true }],
    ['bundler', 'use.ts', { module: 'esnext', moduleResolution: 'bundler' }],
  ])('passes under %s resolution', async (_resolution, file, options) => {
    const compilerOptions = { strict: true, target: 'es2022', skipLibCheck, ...options };
    await consumer.copy(join(__dirname, 'fixtures/typed-use.ts'), file);
    await consumer.write('tsconfig.json', JSON.stringify({ compilerOptions, files: [file] }));
    await expect(consumer.bin('tsc', '--noEmit', '--declaration')).resolves.toBe('');
  });
});
