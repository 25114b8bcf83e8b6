import { readdirSync } from 'node:fs';
import { join } from 'node:path';

/** The folders of spec/, less those named. */
export const specsWithout = (...names) =>
  readdirSync(join(import.meta.dirname, 'spec'), { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !names.includes(entry.name))
    .map(({ name }) => `<rootDir>/spec/${name}`);

/** @type {import('jest').Config} */
export default {
  rootDir: import.meta.dirname,
  // `npm run test:all` adds the first three, and `npm run check:package` runs the last.
  roots: ['<rootDir>/lib', ...specsWithout('ecosystem', 'redis', 'cli', 'package')],
  testMatch: ['**/*.spec.ts'],
  transform: { '\\.ts$': ['ts-jest', { tsconfig: 'spec/tsconfig.json' }] },
  moduleNameMapper: { '^ofetch-breaker(/.*)?$': '<rootDir>/lib$1' },
  restoreMocks: true,
  // Jest leaves one core idle, which of two is half.
  maxWorkers: '100%',
  // A process that has run many specs keeps their heap and their async hooks, and slows those that follow.
  workerIdleMemoryLimit: '400MB',
  testTimeout: 30_000,
};
