import type { Config } from 'jest';

export default {
  roots: ['<rootDir>/lib', '<rootDir>/spec'],
  testMatch: ['**/*.spec.ts'],
  // These install the packed library, and run under `npm run check:package`.
  testPathIgnorePatterns: ['<rootDir>/spec/package/'],
  transform: { '\\.ts$': ['ts-jest', { tsconfig: 'spec/tsconfig.json' }] },
  moduleNameMapper: { '^ofetch-breaker(/.*)?$': '<rootDir>/lib$1' },
  restoreMocks: true,
  // A process that has run many specs keeps their heap and their async hooks, and slows those that follow.
  workerIdleMemoryLimit: '400MB',
  testTimeout: 30_000,
} satisfies Config;
