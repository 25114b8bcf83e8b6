// Type-checks the TypeScript blocks of the docs against the built package, and follows their links.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isRelative, linkProblems } from './link-problems.mjs';
import { readPage } from './page.mjs';
import { typeProblems } from './type-problems.mjs';

const docs = readdirSync('docs', { recursive: true }).map((name) => join('docs', name));
const paths = [...readdirSync('.'), ...docs].filter((path) => path.endsWith('.md'));
const pages = await Promise.all(paths.map(readPage));
const blocks = pages.flatMap((page) => page.blocks);
const links = pages.flatMap((page) => page.links).filter(isRelative);

const problems = [...typeProblems(blocks), ...(await linkProblems(links))];
if (blocks.length === 0) problems.push('No TypeScript block was found');

for (const problem of problems) console.error(problem);
console.log(
  `${pages.length} pages, ${blocks.length} TypeScript blocks, ${links.length} links: ${problems.length} problems`,
);
if (problems.length > 0) process.exitCode = 1;
