/** @type {import('jest').Config} */
export default {
  rootDir: '../..',
  roots: ['<rootDir>/spec/package'],
  testMatch: ['**/*.spec.ts'],
  transform: { '\\.ts$': ['ts-jest', { tsconfig: 'spec/tsconfig.json' }] },
  globalSetup: '<rootDir>/spec/package/support/pack.ts',
  globalTeardown: '<rootDir>/spec/package/support/clean-up.ts',
  // An install from a git URL fetches the whole toolchain and builds.
  testTimeout: 600_000,
};
