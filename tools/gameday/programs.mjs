import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { constants, tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export const HOST = '127.0.0.1';

const DEBIAN_PACKAGES = { nginx: 'nginx', initdb: 'postgresql', postgres: 'postgresql' };
const POSTGRES_VERSIONS = '/usr/lib/postgresql';

/** Debian keeps these servers off an ordinary user's `PATH`. */
function locate(name) {
  const versions = existsSync(POSTGRES_VERSIONS) ? readdirSync(POSTGRES_VERSIONS) : [];
  const folders = [
    ...versions.map((version) => join(POSTGRES_VERSIONS, version, 'bin')),
    ...process.env.PATH.split(delimiter),
    '/usr/sbin',
  ];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

/** PostgreSQL will not run as root, and nginx should not. */
function unprivilegedUser() {
  if (process.getuid() !== 0) return undefined;
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody']));
  return { uid: id('-u'), gid: id('-g') };
}

/** A port of loopback on which nothing listens. */
export async function freePort() {
  const server = createServer();
  await once(server.listen(0, HOST), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** The processes and files of one game day. None outlives it, even if it is interrupted. */
export class Programs {
  #user = unprivilegedUser();
  #root;
  /** Each running process, and the signal that ends it together with its own children. */
  #running = new Map();
  #killed = new Set();
  #isStopping = false;

  /** Throws if one of the programs that the game day `needs` is not installed. */
  constructor(needs) {
    const missing = new Set(needs.filter((it) => !locate(it)).map((it) => DEBIAN_PACKAGES[it]));
    if (missing.size > 0) {
      throw new Error(`Programs are missing. On Debian: apt-get install ${[...missing].join(' ')}`);
    }
    this.#root = mkdtempSync(join(tmpdir(), 'gameday-'));
    chmodSync(this.#root, 0o755);
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
      process.once(signal, () => this.#exit(128 + constants.signals[signal]));
    }
    process.on('uncaughtException', (error) => {
      console.error(error);
      this.#exit(1);
    });
  }

  /** A new folder in which a server may write. */
  folder() {
    const folder = mkdtempSync(join(this.#root, 'server-'));
    if (this.#user) chownSync(folder, this.#user.uid, this.#user.gid);
    return folder;
  }

  /** Runs an installed program to its end. */
  run(name, args) {
    execFileSync(locate(name), args, { ...this.#user, cwd: this.#root, stdio: 'pipe' });
  }

  /** Starts an installed server, and waits until `check()` no longer rejects. */
  async serve(name, args, { check, stopSignal }) {
    const stdio = ['ignore', 'ignore', 'inherit'];
    const server = spawn(locate(name), args, { ...this.#user, cwd: this.#root, stdio });
    this.adopt(server, stopSignal);
    for (let tries = 0; ; tries++) {
      try {
        return await check();
      } catch (cause) {
        if (tries === 300) {
          throw new Error(`${name} did not start`, { cause });
        }
        await sleep(100);
      }
    }
  }

  /** Sees to it that `child` is ended. If it ends of itself, so does the game day. */
  adopt(child, stopSignal) {
    this.#running.set(child, stopSignal);
    child.once('exit', (code, signal) => {
      this.#running.delete(child);
      if (this.#isStopping || this.#killed.has(child)) return;
      throw new Error(`${child.spawnargs.slice(0, 2).join(' ')} ended with ${signal ?? code}`);
    });
  }

  kill(child) {
    this.#killed.add(child);
    child.kill('SIGKILL');
  }

  async stop() {
    this.#isStopping = true;
    while (this.#running.size > 0) {
      const [[child, signal]] = this.#running;
      child.kill(signal);
      await once(child, 'exit');
    }
    rmSync(this.#root, { recursive: true, force: true });
  }

  #exit(code) {
    this.stop().finally(() => process.exit(code));
  }
}
