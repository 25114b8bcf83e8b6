import { cp, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { run } from './run';
import { inWorkspace, tarball } from './workspace';

/** A user's project outside the checkout, with the library installed. It is removed after the run. */
export class Consumer {
  readonly dir: string;

  constructor(dir: string) {
    this.dir = dir;
  }

  /** Copies a file, or all that a folder holds, to a path in the project. */
  copy(source: string, to = '.') {
    return cp(source, join(this.dir, to), { recursive: true });
  }

  write(file: string, text: string) {
    return writeFile(join(this.dir, file), text);
  }

  /** Resolves to the stdout of a Node process, which must exit by itself with 0 within a minute. */
  node(...args: string[]) {
    return run(this.dir, process.execPath, args, 60_000);
  }

  /** Runs a command that one of the installed packages provides, and resolves to its stdout. */
  bin(command: string, ...args: string[]) {
    return run(this.dir, join(this.dir, 'node_modules/.bin', command), args);
  }
}

/** Installs the library, from its tarball unless `from` says otherwise, and `packages` beside it. */
export async function install(packages: string[] = [], from = tarball()) {
  const consumer = new Consumer(await mkdtemp(inWorkspace('consumer-')));
  await consumer.write('package.json', JSON.stringify({ name: 'consumer', private: true }));
  const flags = ['--prefer-offline', '--no-audit', '--no-fund'];
  await run(consumer.dir, 'npm', ['install', ...flags, from, ...packages]);
  return consumer;
}
