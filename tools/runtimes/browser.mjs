// Runs the job on the built package in headless Chromium.
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { chromium } from 'playwright-core';
import { findPrograms } from './support/find-programs.mjs';
import { withJobServers } from './support/job-servers.cjs';
import { report } from './support/report.mjs';

const executablePath = process.env.CHROMIUM ?? findPrograms('chromium')[0];
if (!executablePath) {
  console.error('Chromium was not found. Put chromium on PATH, or set CHROMIUM to its full path.');
  process.exit(1);
}

const { outputFiles } = await build({
  entryPoints: [fileURLToPath(new URL('job.ts', import.meta.url))],
  bundle: true,
  write: false,
  platform: 'browser',
  target: 'es2022',
  globalName: 'job',
  // The specs' own tsconfig.json would send the import to lib/, not to the build.
  tsconfigRaw: {},
});

const browser = await chromium.launch({
  executablePath,
  // Chromium calls home when it starts, unless no name resolves.
  args: ['--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
});
// Closing the browser fails a job that hangs.
const patience = setTimeout(() => browser.close(), 60_000);
try {
  const page = await browser.newPage();
  const uncaught = [];
  page.on('pageerror', (error) => uncaught.push({ name: 'uncaught', problem: String(error) }));
  const results = await withJobServers(async (origins) => {
    await page.goto(origins.main);
    // Playwright's own `evaluate` counts as a user's gesture.
    const session = await page.context().newCDPSession(page);
    page.on('console', (message) => message.text() === 'click me' && page.mouse.click(1, 1));
    const { result, exceptionDetails } = await session.send('Runtime.evaluate', {
      expression: `${outputFiles[0].text}; job.runJob(${JSON.stringify(origins)})`,
      awaitPromise: true,
      returnByValue: true,
    });
    if (exceptionDetails) throw new Error(result.description);
    return result.value;
  });
  report(`Chromium ${browser.version()}`, [...results, ...uncaught]);
} finally {
  clearTimeout(patience);
  await browser.close();
}
