// One transport in a process of its own, guarded or not. Each message is a number of requests to time.
import assert from 'node:assert/strict';
import { on } from 'node:events';
import { defaultRegistry } from 'ofetch-breaker';
import { protectProcess } from 'ofetch-breaker/node';
import { ANSWER } from '../dependency.mjs';
import { TRANSPORTS } from './transports.mjs';

const [name, contender, url, inFlight] = process.argv.slice(2);
if (contender === 'ours') protectProcess();
const send = await TRANSPORTS[name]();
let sent = 0;

async function time(requests) {
  const [start, end] = [performance.now(), sent + requests];
  const work = async () => {
    while (sent < end) {
      sent++;
      assert.equal(await send(url), ANSWER);
    }
  };
  await Promise.all(Array.from({ length: Number(inFlight) }, work));
  return performance.now() - start;
}

process.send('ready');
for await (const [message] of on(process, 'message')) {
  if (message === 'finish') break;
  process.send(await time(message));
}
const counted = defaultRegistry.get(new URL(url).origin)?.snapshot().totals.success ?? 0;
assert.equal(counted, contender === 'ours' ? sent : 0, 'Requests that were counted');
process.exit(0);
