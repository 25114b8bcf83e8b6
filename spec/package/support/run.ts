import { execFile } from 'node:child_process';

/** A process that has not ended by then is taken to hang. */
const PATIENCE = 540_000;

/** Resolves to a program's stdout once it has exited by itself with 0. Rejects with all it printed. */
export function run(cwd: string, program: string, args: string[], timeout = PATIENCE) {
  return new Promise<string>((resolve, reject) => {
    // Jest's copy of the environment is not the one that a child inherits by default.
    execFile(program, args, { cwd, timeout, env: process.env }, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const end = error.killed
        ? 'did not exit by itself'
        : `failed (${error.code ?? error.signal})`;
      reject(new Error(`${program} ${args.join(' ')} ${end}\n${stdout}${stderr}`));
    });
  });
}
