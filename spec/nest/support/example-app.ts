import { execFile, fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';

export const EXAMPLE = resolve(__dirname, '../../../examples/nest');

/** The example in a process of its own, built as `npm run example:nest` builds it, on a held clock. */
export class ExampleApp {
  /** All that the process has printed. */
  output = '';
  #url = '';
  readonly #child: ChildProcess;

  private constructor() {
    this.#child = fork(join(EXAMPLE, 'dist/main.js'), {
      execArgv: ['--require', join(__dirname, 'held-clock.cjs')],
      env: { ...process.env, PORT: '0', NO_COLOR: '1' },
      silent: true,
    });
    for (const stream of [this.#child.stdout, this.#child.stderr]) {
      stream?.on('data', (chunk) => (this.output += chunk));
    }
  }

  static async start() {
    const tsc = [require.resolve('typescript/bin/tsc'), '--project', EXAMPLE];
    await promisify(execFile)(process.execPath, tsc).catch((error) => {
      throw new Error(`The example does not compile:\n${error.stdout}`);
    });
    const app = new ExampleApp();
    [, app.#url] = await app.printed(/service is at (\S+)\n/);
    return app;
  }

  /** Resolves once the output matches, and rejects if the process ends first. */
  printed(pattern: RegExp) {
    return new Promise<RegExpExecArray>((resolve, reject) => {
      const look = () => {
        const match = pattern.exec(this.output);
        if (match) resolve(match);
      };
      this.#child.stdout?.on('data', look);
      this.#child.on('close', () => reject(new Error(`The example ended:\n${this.output}`)));
      look();
    });
  }

  async request(path: string, method = 'GET') {
    const response = await fetch(this.#url + path, { method });
    const retryAfter = response.headers.get('retry-after');
    return { status: response.status, retryAfter, body: await response.json() };
  }

  /** The samples of `/metrics`, by their name and their label values: `calls_total inventory failure`. */
  async metrics() {
    const text = await (await fetch(`${this.#url}/metrics`)).text();
    const samples = text.matchAll(/^circuit_breaker_(\w+)\{(.*)\} (\S+)$/gm);
    return Object.fromEntries(
      Array.from(samples, ([, name, labels, value]) => {
        const values = labels.match(/(?<=\b(?:circuit|state|outcome|reason)=")[^"]*/g) ?? [];
        return [[name, ...values].join(' '), Number(value)];
      }),
    );
  }

  async advance(ms: number) {
    this.#child.send(ms);
    await once(this.#child, 'message');
  }

  async stop() {
    if (this.#child.kill()) await once(this.#child, 'close');
  }
}
