// Adds up Jest's JSON reports. A spec that was skipped, or a file that did not run, counts as failed.
import { existsSync, readFileSync } from 'node:fs';
import { basename, relative } from 'node:path';

let passed = 0;
const failures = [];

for (const report of process.argv.slice(2)) {
  if (!existsSync(report)) {
    failures.push(`no report: ${basename(report)}`);
    continue;
  }
  for (const file of JSON.parse(readFileSync(report, 'utf8')).testResults) {
    const path = relative('.', file.name);
    const others = file.assertionResults.filter(({ status }) => status !== 'passed');
    passed += file.assertionResults.length - others.length;
    failures.push(...others.map(({ status, fullName }) => `${status}: ${path}: ${fullName}`));
    if (file.status === 'failed' && others.length === 0) failures.push(`failed: ${path}`);
  }
}

for (const failure of failures) console.log(failure);
console.log(`${passed} passed, ${failures.length} failed`);
if (failures.length > 0 || passed === 0) process.exitCode = 1;
