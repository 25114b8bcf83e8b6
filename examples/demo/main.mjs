// Sends steady traffic to a real server, breaks the server, mends it, and draws what the circuit does.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { BrokenCircuitError, ResilientFetchClient } from 'ofetch-breaker';
import { Timeline } from './timeline.mjs';

const CALLS = 64;
const CALLS_A_SECOND = 8;
const OUTAGE = { from: 12, until: 46 };
const threshold = 3;
const breakDuration = 1400;

let isDown = false;
let requestsWhileDown = 0;
const server = createServer((_request, response) => {
  if (isDown) requestsWhileDown++;
  response.writeHead(isDown ? 503 : 200).end();
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const origin = `http://127.0.0.1:${server.address().port}`;

// With no retries, a call is one request.
const client = new ResilientFetchClient({ retry: 0, circuit: { threshold, breakDuration } });
const timeline = new Timeline(CALLS, CALLS_A_SECOND);

let isProbe = false;
client.registry.on('halfOpened', () => (isProbe = true));
client.registry.on('opened', () => {
  const cause = isProbe ? 'the probe fails' : `${threshold} calls in a row have failed`;
  timeline.note('open', `${cause}: calls are refused for ${breakDuration} ms`);
});
client.registry.on('closed', () => timeline.note('closed', 'the probe succeeds: traffic resumes'));

console.log(`
  ${CALLS_A_SECOND} calls a second to a real server at ${origin},
  behind a circuit with { threshold: ${threshold}, breakDuration: ${breakDuration} }
`);

for (let call = 0; call < CALLS; call++) {
  const tick = sleep(1000 / CALLS_A_SECOND);
  isDown = call >= OUTAGE.from && call < OUTAGE.until;
  if (call === OUTAGE.from) timeline.note('down', 'the server starts to answer 503');
  if (call === OUTAGE.until) timeline.note('up', 'the server is mended');

  isProbe = false;
  const before = client.registry.get(origin)?.state ?? 'closed';
  const result = await client.fetch(origin).then(
    () => 'served',
    (error) => (error instanceof BrokenCircuitError ? 'refused' : 'failed'),
  );
  timeline.add({ server: isDown ? 'down' : 'up', result, state: isProbe ? 'half-open' : before });
  await tick;
}
server.close();

const callsWhileDown = OUTAGE.until - OUTAGE.from;
const spared = callsWhileDown - requestsWhileDown;
timeline.end(
  `The dead server was spared ${spared} of ${callsWhileDown} requests: it saw only ${requestsWhileDown}.`,
);

if (spared <= 0 || client.registry.get(origin).state !== 'closed') {
  console.error('The circuit should have opened during the outage, and closed after it.');
  process.exitCode = 1;
}
