/** Prints how a run of the job went, and makes the process fail if a check did. */
export function report(title, results) {
  const failed = results.filter(({ problem }) => problem !== undefined);
  const passed = results.length - failed.length;
  const ok = failed.length === 0 && passed > 0;
  console.log(`${ok ? 'ok  ' : 'FAIL'} ${title}: ${passed} of ${results.length} checks`);
  for (const { name, problem } of failed) console.log(`       ${name}\n         ${problem}`);
  if (!ok) process.exitCode = 1;
}
