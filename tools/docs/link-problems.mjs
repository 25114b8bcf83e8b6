import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readPage } from './page.mjs';

/** Whether a link stays inside the repository. */
export const isRelative = ({ url }) => !/^([a-z][a-z\d+.-]*:|\/\/)/i.test(url);

/** A line for each relative link that leads to no file, or to no heading. */
export async function linkProblems(links) {
  const problems = [];
  for (const { path, line, url } of links) {
    const [file, anchor] = url.split('#').map(decodeURIComponent);
    const target = file ? join(file.startsWith('/') ? '.' : dirname(path), file) : path;
    if (!existsSync(target)) {
      problems.push(`${path}:${line}: ${target} does not exist`);
    } else if (anchor && target.endsWith('.md') && !(await readPage(target)).anchors.has(anchor)) {
      problems.push(`${path}:${line}: ${target} has no heading #${anchor}`);
    }
  }
  return problems;
}
