import { fork } from 'node:child_process';
import { once } from 'node:events';

const TIME_LIMIT = 300_000;

/** A script of this folder in a process of its own, which answers each message with one. */
export class Child {
  #process;
  #ended;

  constructor(script, args = [], flags = []) {
    this.#process = fork(new URL(script, import.meta.url), args, {
      execArgv: ['--expose-gc', ...flags],
      timeout: TIME_LIMIT,
    });
    this.#ended = once(this.#process, 'exit').then(([code, signal]) => {
      if (code !== 0) throw new Error(`${[script, ...args].join(' ')}: ended by ${signal ?? code}`);
    });
  }

  /** Sends `message`, if there is one, and gives the next reply. */
  async ask(message) {
    if (message) this.#process.send(message);
    const [reply] = await Promise.race([once(this.#process, 'message'), this.#ended]);
    return reply;
  }

  /** Lets the script make its last checks and end. */
  finish() {
    this.#process.send('finish');
    return this.#ended;
  }
}
