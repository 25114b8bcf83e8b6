/** @type {import('@stryker-mutator/api/core').PartialStrykerOptions} */
export default {
  mutate: ['lib/{policy,classify,options,parts,call,circuit,registry,http}/**/*.ts'],
  testRunner: 'jest',
  coverageAnalysis: 'perTest',
  jest: {
    configFile: 'jest.config.mjs',
    enableFindRelatedTests: false,
    config: {
      testMatch: ['**/spec/support/mutation-suite.ts'],
      testEnvironment: './spec/support/bail-environment.cjs',
    },
  },
  ignorePatterns: ['/dist', '/docs', '/examples', '/spec/ecosystem'],
  // Pass `-- --concurrency 4` on a machine with cores to spare.
  concurrency: 1,
  // Jest's memory grows with each run in one process.
  maxTestRunnerReuse: 100,
  // A timeout counts as a kill, so a busy machine must not cause one.
  timeoutMS: 20_000,
  reporters: ['clear-text', 'progress-append-only', 'html', 'json'],
  clearTextReporter: { reportTests: false, logTests: false },
  thresholds: { high: 95, low: 90, break: 90 },
};
