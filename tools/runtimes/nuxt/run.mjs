import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CHECKS, runCheck } from './checks.cjs';
import { NuxtProject } from './project.cjs';

/** Builds the app on Nuxt 4 with the tarball in `dir`, and gives each check's result under that `node`. */
export async function runOnNuxt4(dir, node) {
  const tarball = readdirSync(dir).find((file) => file.endsWith('.tgz'));
  // Not inside `dir`, whose own copy of the library the app could find.
  const project = new NuxtProject(mkdtempSync(join(tmpdir(), 'ofetch-breaker-')), node);
  try {
    await project.buildApp(4, join(dir, tarball));
    const results = [];
    for (const [name, check] of Object.entries(CHECKS)) {
      const problem = await runCheck(project, check).catch((error) => error.message);
      results.push({ name, problem });
    }
    return results;
  } finally {
    rmSync(project.dir, { recursive: true });
  }
}
