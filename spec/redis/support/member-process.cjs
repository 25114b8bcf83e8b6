const { fork } = require('node:child_process');
const { once } = require('node:events');

const METHODS = ['start', 'join', 'call', 'callEvery', 'rest', 'snapshot', 'isolate', 'close'];

/** A Member in a process of its own, on the built package. Every method returns a promise. */
class MemberProcess {
  events = [];
  #child;
  #exited;
  #answers = new Map();
  #asked = 0;

  constructor(options) {
    this.id = options.id;
    this.#child = fork(require.resolve('./worker.cjs'), [JSON.stringify(options)], {
      execArgv: [],
      serialization: 'advanced',
    });
    this.#exited = once(this.#child, 'exit');
    this.#child.on('message', ({ event, id, result }) => {
      if (event) this.events.push({ ...event });
      else this.#answers.get(id)(result);
    });
    for (const method of METHODS) this[method] = (...args) => this.#ask(method, args);
  }

  /** Lets the process end by itself, and resolves to its exit code. */
  async leave() {
    this.#child.disconnect();
    const [code] = await this.#exited;
    return code;
  }

  /** `kill -9`. */
  async stop() {
    this.#child.kill('SIGKILL');
    await this.#exited;
  }

  #ask(method, args) {
    const id = this.#asked++;
    this.#child.send({ id, method, args });
    return Promise.race([
      new Promise((resolve) => this.#answers.set(id, resolve)),
      this.#exited.then(() => Promise.reject(new Error(`${this.id} ended during ${method}()`))),
    ]);
  }
}

module.exports = { MemberProcess };
