const { setTimeout: pause } = require('node:timers/promises');

const LIMIT = 20_000;

/** Resolves to the first truthy value of `condition`, for what raises no event of its own. */
async function until(condition, limit = LIMIT) {
  const deadline = performance.now() + limit;
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (performance.now() > deadline) throw new Error(`Still waiting for ${condition}`);
    await pause(10);
  }
}

/** Milliseconds on a clock that all processes of one machine share. */
const machineTime = () => Number(process.hrtime.bigint()) / 1e6;

module.exports = { until, machineTime };
