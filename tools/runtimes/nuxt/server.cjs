const { spawn } = require('node:child_process');
const { randomUUID } = require('node:crypto');
const { once } = require('node:events');
const { closeSync, openSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { setTimeout: delay } = require('node:timers/promises');

/** A built Nuxt or Nitro server, running in a process of its own on loopback. */
class BuiltServer {
  url = '';
  #child;
  #exited;
  #logFile;

  /** `env` goes over the project's. Rejects with the log if the server exits before it listens. */
  static async start(project, env = {}, output = '.output') {
    const server = new BuiltServer(project, env, output);
    while (!(server.url = /Listening on:? (\S+?)\/?\s/.exec(server.log)?.[1])) {
      if (server.#child.exitCode !== null) throw new Error(`The server exited:\n${server.log}`);
      await delay(20);
    }
    return server;
  }

  constructor({ dir, node, env: inherited }, env, output) {
    // Writes to a file are synchronous: once a response has come, the log has all that led to it.
    this.#logFile = join(dir, `${randomUUID()}.log`);
    const log = openSync(this.#logFile, 'a');
    this.#child = spawn(node, [join(output, 'server/index.mjs')], {
      cwd: dir,
      env: { ...inherited, NITRO_HOST: '127.0.0.1', NITRO_PORT: '0', ...env },
      stdio: ['ignore', log, log],
    });
    closeSync(log);
    this.#exited = once(this.#child, 'exit');
  }

  /** All that the server has printed. */
  get log() {
    return readFileSync(this.#logFile, 'utf8');
  }

  /** Asks as a browser does for a page, and as a script does for a path in `/api`. */
  async get(path, headers = {}) {
    const accept = path.startsWith('/api') ? 'application/json' : 'text/html';
    const response = await fetch(this.url + path, {
      headers: { accept, ...headers },
      signal: AbortSignal.timeout(60_000),
    });
    return { status: response.status, headers: response.headers, body: await response.text() };
  }

  async json(path, headers) {
    return JSON.parse((await this.get(path, headers)).body);
  }

  async stop() {
    this.#child.kill('SIGKILL');
    await this.#exited;
  }
}

module.exports = { BuiltServer };
