// Sends steady traffic to a real server that hangs and later fails, and draws what the circuit does.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { BrokenCircuitError, ResilientFetchClient } from 'ofetch-breaker';
import { Timeline } from './timeline.mjs';

const CALLS_A_SECOND = 2.5;
/** What the server does, and for how many calls. */
const SCRIPT = [
  { server: 'up', calls: 5 },
  { server: 'hanging', calls: 28, note: 'the server stops answering, and no call has a timeout' },
  { server: 'up', calls: 8, note: 'the server answers again' },
  { server: 'down', calls: 17, note: 'the server starts to answer 503' },
  { server: 'up', calls: 10, note: 'the server is mended' },
];

let health = 'up';
const held = [];
const server = createServer((_request, response) => {
  if (health === 'hanging') held.push(response);
  else response.writeHead(health === 'down' ? 503 : 200).end();
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const origin = `http://127.0.0.1:${server.address().port}`;

// The circuit has no options. With no retries, a call is one request.
const client = new ResilientFetchClient({ retry: 0 });
const circuit = client.registry.circuit(origin);
const allCalls = SCRIPT.reduce((total, { calls }) => total + calls, 0);
const timeline = new Timeline(allCalls, CALLS_A_SECOND);

let isOpen = false;
client.registry.on('opened', ({ reason }) => {
  if (!isOpen) timeline.note('open', `calls are refused (reason: ${reason})`);
  isOpen = true;
});
client.registry.on('closed', () => {
  timeline.note('closed', 'a call succeeds: traffic resumes');
  isOpen = false;
});

/** Makes one call, and draws what has come of it when the next is due. */
async function call() {
  let result = 'hung';
  const wasClosed = circuit.state === 'closed';
  client.fetch(origin).then(
    () => (result = 'served'),
    (error) => (result = error instanceof BrokenCircuitError ? 'refused' : 'failed'),
  );
  await sleep(1000 / CALLS_A_SECOND);
  const isProbe = !wasClosed && result !== 'refused';
  const state = isProbe ? 'half-open' : circuit.state;
  timeline.add({ server: health, result: isProbe ? 'probe' : result, state });
  return result;
}

console.log(`
  ${CALLS_A_SECOND} calls a second to a real server at ${origin},
  behind a circuit with no options
`);

const incidents = [];
for (const { server: next, calls, note } of SCRIPT) {
  health = next;
  if (note) timeline.note(health, note);
  for (const response of held.splice(0)) response.end();
  let spared = 0;
  for (let made = 0; made < calls; made++) if ((await call()) === 'refused') spared++;
  if (health !== 'up') incidents.push({ health, calls, spared });
}
server.close();

timeline.end(
  ...incidents.map(
    (it) => `While ${it.health}, the server was spared ${it.spared} of ${it.calls} requests.`,
  ),
);

if (incidents.some(({ spared }) => spared === 0) || circuit.state !== 'closed') {
  console.error('The circuit should have opened in each incident, and closed at the end.');
  process.exitCode = 1;
}
