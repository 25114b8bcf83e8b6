// Usage: npm run bench:fleet [-- outage times scale cost]
import { execFileSync } from 'node:child_process';
import { loadavg } from 'node:os';
import { machine, versionsOf } from '../report.mjs';
import { cost } from './cost.mjs';
import { outage } from './outage.mjs';
import { scale } from './scale.mjs';
import { times } from './times.mjs';

const PARTS = { cost, outage, times, scale };
const asked = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = asked.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) throw new Error(`No part "${unknown}"; there are ${Object.keys(PARTS).join(', ')}`);

const [, redis] = /v=(\S+)/.exec(execFileSync('redis-server', ['--version']));
console.log(`${machine()}; Redis ${redis} on loopback, ${versionsOf('ioredis', 'redis')}`);
console.log(`Load average at the start: ${loadavg()[0].toFixed(1)}\n`);
for (const name of asked) await PARTS[name]();
