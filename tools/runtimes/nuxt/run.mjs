import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CHECKS, runCheck } from './checks.cjs';
import { checkPlainNitro3 } from './plain-nitro3.cjs';
import { NuxtProject } from './project.cjs';

/** Nitro 3 takes no route rules at run time, when the upstream's port is known. */
const { 'guards a proxy route rule': _rule, ...ON_NITRO_3 } = CHECKS;

const inApp = (checks) =>
  Object.entries(checks).map(([name, check]) => [name, (project) => runCheck(project, check)]);

const SUITES = {
  4: inApp(CHECKS),
  '4 with Nitro 3': [...inApp(ON_NITRO_3), ['protects a plain Nitro server', checkPlainNitro3]],
};

/** Builds the app on Nuxt 4 with the tarball in `dir`, on each Nitro, and gives each check's result under that `node`. */
export async function runOnNuxt4(dir, node) {
  const tarball = readdirSync(dir).find((file) => file.endsWith('.tgz'));
  const results = [];
  for (const [version, checks] of Object.entries(SUITES)) {
    // Not inside `dir`, whose own copy of the library the app could find.
    const project = new NuxtProject(mkdtempSync(join(tmpdir(), 'ofetch-breaker-')), node);
    try {
      await project.buildApp(version, join(dir, tarball));
      for (const [name, check] of checks) {
        const problem = await check(project).catch((error) => error.message);
        results.push({ name: `Nuxt ${version} ${name}`, problem });
      }
    } finally {
      rmSync(project.dir, { recursive: true });
    }
  }
  return results;
}
