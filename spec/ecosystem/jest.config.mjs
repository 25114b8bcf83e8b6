import quick, { specsWithout } from '../../jest.config.mjs';

/** @type {import('jest').Config} */
export default {
  ...quick,
  roots: ['<rootDir>/lib', ...specsWithout('package')],
  // Redis and the fleets' processes need cores too.
  maxWorkers: '50%',
  // A spec that times out leaves its clients open, and the run would never end.
  forceExit: true,
  // For the docs' examples, which spec/support runs.
  modulePaths: ['<rootDir>/spec/ecosystem/node_modules'],
};
