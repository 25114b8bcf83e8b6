const { execFile } = require('node:child_process');
const { cp, writeFile } = require('node:fs/promises');
const { basename, delimiter, dirname, join } = require('node:path');
const { promisify } = require('node:util');

const EXAMPLE = join(__dirname, '../../../examples/nuxt');
const LEFT_BY_A_RUN = ['node_modules', '.nuxt', '.output', 'package-lock.json'];

/** The last line of Nuxt that runs on Node 20, and the current one on each Nitro. */
const NUXT = {
  3: { packages: ['nuxt@~3.21.11'] },
  4: { packages: ['nuxt@4'] },
  '4 with Nitro 3': {
    packages: [
      'nuxt@4',
      'nitro',
      '@rollup/plugin-babel',
      '@babel/core@7',
      '@babel/plugin-proposal-decorators@7',
      '@babel/plugin-syntax-typescript@7',
    ],
    // The app's routes are written for Nitro 2.
    nuxtrc: 'nitroLegacy=true\nexperimental.decorators=true\n',
  },
};

/** What the app in `app/` needs beside Nuxt and the library. */
const APP_PACKAGES = [
  'typescript@6.0',
  'vue-tsc@3',
  '@types/node@20',
  'ioredis@5',
  '@opentelemetry/api@1',
  '@opentelemetry/sdk-metrics@2',
];

/** A Nuxt project in a folder, whose commands all run on one Node. */
class NuxtProject {
  constructor(dir, node = process.execPath) {
    this.dir = dir;
    this.node = node;
  }

  /** Nuxt behaves otherwise under a test runner, so nothing of the caller's environment says so. */
  get env() {
    const { NODE_ENV, JEST_WORKER_ID, TEST, ...env } = process.env;
    const PATH = [dirname(this.node), env.PATH].join(delimiter);
    return { ...env, PATH, NUXT_TELEMETRY_DISABLED: '1', NO_COLOR: '1' };
  }

  /** Rejects with all that the program printed, unless it exits with 0. */
  async run(program, ...args) {
    try {
      await promisify(execFile)(program, args, { cwd: this.dir, env: this.env, timeout: 540_000 });
    } catch (cause) {
      throw new Error(`${program} ${args.join(' ')} failed\n${cause.stdout}${cause.stderr}`, {
        cause,
      });
    }
  }

  /** Runs a command that one of the installed packages provides. */
  bin(command, ...args) {
    return this.run(join(this.dir, 'node_modules/.bin', command), ...args);
  }

  async install(...packages) {
    await writeFile(join(this.dir, 'package.json'), '{ "private": true, "type": "module" }');
    await this.run('npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', ...packages);
  }

  copyExample(to) {
    const filter = (path) => !LEFT_BY_A_RUN.includes(basename(path));
    return cp(EXAMPLE, join(this.dir, to), { recursive: true, filter });
  }

  /** Installs the library from `tarball` into the app in `app/`, type-checks that and builds it. */
  async buildApp(version, tarball) {
    const { packages, nuxtrc = '' } = NUXT[version];
    await this.install(tarball, ...packages, ...APP_PACKAGES);
    await writeFile(join(this.dir, '.nuxtrc'), nuxtrc);
    await cp(join(__dirname, 'app'), this.dir, { recursive: true });
    await this.copyExample('example');
    await this.bin('nuxt', 'prepare');
    await this.bin('vue-tsc', '--noEmit');
    await this.bin('nuxt', 'build');
  }
}

module.exports = { NUXT, NuxtProject };
