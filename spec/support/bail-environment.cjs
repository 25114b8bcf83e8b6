const { TestEnvironment } = require('jest-environment-node');

/** Skips the rest of a file once a spec has failed. One failure is enough to kill a mutant. */
module.exports = class BailEnvironment extends TestEnvironment {
  #failed = false;

  handleTestEvent({ name, test }) {
    if (name === 'test_fn_failure') this.#failed = true;
    else if (name === 'test_start' && this.#failed) test.mode = 'skip';
  }
};
