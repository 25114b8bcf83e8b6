const { spawn, spawnSync } = require('node:child_process');
const { once } = require('node:events');
const { mkdtempSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { Redis } = require('ioredis');
const { HOST, MASTER } = require('./clients.cjs');
const { reservePort } = require('./reserve-port.cjs');
const { until } = require('./until.cjs');

const SLOTS = 16_384;

/** Whether `redis-server` is on the path. */
const hasRedis = () => spawnSync('redis-server', ['--version']).status === 0;

/** A real `redis-server` on a free loopback port, with a temporary folder of its own. */
class RedisServer {
  port = 0;
  #dir = mkdtempSync(join(tmpdir(), 'fleet-redis-'));
  #mode = ['--save', ''];
  #flags = [];
  #reservations = [];
  #child;
  #admin;

  static async start({ clustered = false } = {}) {
    const server = new RedisServer();
    server.#reservations = [await reservePort(), await reservePort()];
    const [port, busPort] = server.#reservations.map((reservation) => reservation.port);
    server.port = port;
    if (clustered) server.#flags = ['--cluster-enabled', 'yes', '--cluster-port', `${busPort}`];
    await server.boot();
    return server;
  }

  /** Starts a replica of `master`, and a Sentinel that watches the two. Resolves to both. */
  static async guard(master) {
    await master.send('CONFIG', 'SET', 'repl-diskless-sync-delay', 0);
    const [replica, sentinel] = [await RedisServer.start(), new RedisServer()];
    await replica.send('REPLICAOF', HOST, master.port);
    await until(async () => (await master.send('INFO', 'replication')).includes('state=online'));

    sentinel.#reservations = [await reservePort()];
    sentinel.port = sentinel.#reservations[0].port;
    sentinel.#mode = ['sentinel.conf', '--sentinel'];
    const config = [
      `monitor ${MASTER} ${HOST} ${master.port} 1`,
      `down-after-milliseconds ${MASTER} 2000`,
    ];
    writeFileSync(
      join(sentinel.#dir, 'sentinel.conf'),
      config.map((it) => `sentinel ${it}\n`).join(''),
    );
    await sentinel.boot();
    await until(async () =>
      `${await sentinel.send('SENTINEL', 'REPLICAS', MASTER)}`.includes('link-status,ok'),
    );
    return [replica, sentinel];
  }

  /** Joins clustered servers into a Redis Cluster, each with an equal share of the slots. */
  static async formCluster(servers) {
    const [first] = servers;
    const edge = (index) => Math.floor((SLOTS * index) / servers.length);
    for (const [index, server] of servers.entries()) {
      await server.send('CLUSTER', 'ADDSLOTSRANGE', edge(index), edge(index + 1) - 1);
      await server.send('CLUSTER', 'SET-CONFIG-EPOCH', index + 1);
    }
    for (const server of servers.slice(1)) {
      await first.send('CLUSTER', 'MEET', HOST, server.port, server.#flags.at(-1));
    }
    for (const server of servers) {
      await until(async () => (await server.send('CLUSTER', 'INFO')).includes('cluster_state:ok'));
    }
  }

  /** Starts the process, again after `kill`: on the same port, and from the latest `SAVE` if any. */
  async boot() {
    const flags = [...this.#mode, '--bind', HOST, '--port', `${this.port}`, ...this.#flags];
    const child = spawn('redis-server', flags, { cwd: this.#dir, stdio: ['ignore', 'pipe', 2] });
    this.#child = child;
    await new Promise((resolve, reject) => {
      let log = '';
      child.stdout.on('data', (chunk) => {
        if (/Ready to accept connections|\+monitor/.test((log += chunk))) resolve();
      });
      child.on('error', reject);
      child.on('close', () => reject(new Error(`redis-server did not start:\n${log}`)));
    });
    this.#admin = new Redis(this.port, HOST);
  }

  /** Runs one command on a connection that is no part of any fleet. */
  send(command, ...args) {
    return this.#admin.call(command, ...args);
  }

  /** How often each command has run, those inside scripts included. */
  async commandCounts() {
    const stats = await this.send('INFO', 'commandstats');
    const rows = [...stats.matchAll(/cmdstat_([^:]+):calls=(\d+)/g)];
    return Object.fromEntries(rows.map(([, name, calls]) => [name, Number(calls)]));
  }

  freeze() {
    this.#child.kill('SIGSTOP');
  }

  thaw() {
    this.#child.kill('SIGCONT');
  }

  async kill() {
    this.#admin?.disconnect();
    if (this.#child.kill('SIGKILL')) await once(this.#child, 'exit');
  }

  async stop() {
    await this.kill();
    for (const { release } of this.#reservations.splice(0)) release();
    rmSync(this.#dir, { recursive: true, force: true });
  }
}

module.exports = { RedisServer, hasRedis };
