import { join } from 'node:path';
import { install } from './support/install';

it("Vitest's fake timers end a break and a timeout", async () => {
  const consumer = await install(['vitest@4']);
  await consumer.copy(join(__dirname, 'fixtures'));
  const report = JSON.parse(await consumer.bin('vitest', 'run', '--reporter=json'));
  expect(report).toMatchObject({ numTotalTests: 2, numPassedTests: 2 });
});
