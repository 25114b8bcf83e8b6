import { fork } from 'node:child_process';
import { once } from 'node:events';
import { freePort, HOST } from './programs.mjs';

/** `upstream-server.mjs` in a process of its own, which can be frozen, killed and started again. */
export class Upstream {
  #programs;
  #settings;
  #process;

  static async start(programs, settings) {
    const upstream = new Upstream(programs, { ...settings, host: HOST, port: await freePort() });
    await upstream.start();
    return upstream;
  }

  constructor(programs, settings) {
    this.#programs = programs;
    this.#settings = settings;
  }

  get url() {
    return `http://${HOST}:${this.#settings.port}`;
  }

  async start(changes) {
    const settings = JSON.stringify({ ...this.#settings, ...changes });
    this.#process = fork(new URL('upstream-server.mjs', import.meta.url), [settings]);
    this.#programs.adopt(this.#process, 'SIGKILL');
    await once(this.#process, 'message', { signal: AbortSignal.timeout(30_000) });
  }

  kill() {
    this.#programs.kill(this.#process);
  }

  signal(name) {
    this.#process.kill(name);
  }

  /** Changes some settings of the running server. */
  set(changes) {
    this.#process.send(changes);
  }
}
