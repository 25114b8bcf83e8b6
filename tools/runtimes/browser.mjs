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
    await page.addScriptTag({ content: outputFiles[0].text });
    return page.evaluate((given) => globalThis.job.runJob(given), origins);
  });
  report(`Chromium ${browser.version()}`, [...results, ...uncaught]);
} finally {
  clearTimeout(patience);
  await browser.close();
}
