import quick, { specsWithout } from '../../jest.config.mjs';

/** @type {import('jest').Config} */
export default {
  ...quick,
  roots: ['<rootDir>/lib', ...specsWithout('package')],
  // For the docs' examples, which spec/support runs.
  modulePaths: ['<rootDir>/spec/ecosystem/node_modules'],
};
