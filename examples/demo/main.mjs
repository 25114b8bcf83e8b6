// Sends steady traffic to a real server. One route hangs, and later all fail. Draws what the circuit does.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { BrokenCircuitError, ResilientFetchClient } from 'ofetch-breaker';
import { Timeline } from './timeline.mjs';

const ROUTES = ['/products', '/orders'];
const ROUNDS_A_SECOND = 2.5;
/** What the server does, and for how many rounds of calls. */
const SCRIPT = [
  { server: 'up', rounds: 5 },
  { server: '/orders hangs', rounds: 30, note: 'one route stops answering; no call has a timeout' },
  { server: 'up', rounds: 8, note: 'the route answers again' },
  { server: 'down', rounds: 14, note: 'every route starts to answer 503' },
  { server: 'up', rounds: 9, note: 'the server is mended' },
];

let health = 'up';
const held = [];
const server = createServer(({ url }, response) => {
  if (health === `${url} hangs`) held.push(response);
  else response.writeHead(health === 'down' ? 503 : 200).end();
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const origin = `http://127.0.0.1:${server.address().port}`;

// The circuit has no options, and is told nothing of routes. With no retries, a call is one request.
const client = new ResilientFetchClient({ baseURL: origin, retry: 0 });
const circuit = client.registry.circuit(origin);
const allRounds = SCRIPT.reduce((total, { rounds }) => total + rounds, 0);
const timeline = new Timeline(allRounds, ROUNDS_A_SECOND);

// A failed probe opens the circuit, or the part, again. Only the first opening gets a note.
let stopped;
function announce(what, note) {
  if (stopped !== what) timeline.note(what ?? 'closed', note);
  stopped = what;
}
const { registry } = client;
registry.on('partOpened', ({ part }) =>
  announce('part', `calls with that ${part.join(' and ')} are refused`),
);
registry.on('partClosed', () => announce(undefined, 'the route answers: its calls resume'));
registry.on('opened', ({ reason }) =>
  announce('open', `all calls are refused (reason: ${reason})`),
);
registry.on('closed', () => announce(undefined, 'a call succeeds: traffic resumes'));

/** Calls every route, and draws what has come of that when the next round is due. */
async function round() {
  const results = Object.fromEntries(ROUTES.map((route) => [route, 'hung']));
  const wasStopped = stopped;
  for (const route of ROUTES) {
    client.fetch(route).then(
      () => (results[route] = 'served'),
      (error) => (results[route] = error instanceof BrokenCircuitError ? 'refused' : 'failed'),
    );
  }
  await sleep(1000 / ROUNDS_A_SECOND);

  // Of the calls that were stopped, the first that is let through is the probe.
  const suspects = { open: ROUTES, part: ['/orders'] }[wasStopped];
  const probe = suspects?.find((route) => results[route] !== 'refused');
  const state = probe && wasStopped === 'open' ? 'half-open' : circuit.state;
  timeline.add({
    server: health,
    results: { ...results, ...(probe && { [probe]: 'probe' }) },
    state,
  });
  return results;
}

console.log(`
  ${ROUNDS_A_SECOND} calls a second to each route of a real server at ${origin},
  behind one circuit with no options
`);

const acts = [];
for (const { server: next, rounds, note } of SCRIPT) {
  health = next;
  if (note) timeline.note(health, note);
  for (const response of held.splice(0)) response.end();
  const played = [];
  while (played.length < rounds) played.push(await round());
  acts.push(played);
}
server.close();

const [, hang, , outage] = acts;
const count = (rounds, result, routes) =>
  rounds.flatMap((results) => routes.filter((route) => results[route] === result)).length;
const sparedInHang = count(hang, 'refused', ['/orders']);
const servedInHang = count(hang, 'served', ['/products']);
const sparedInOutage = count(outage, 'refused', ROUTES);

timeline.end(
  `While /orders hung, it was spared ${sparedInHang} of ${hang.length} requests, and /products served ${servedInHang} of ${hang.length}.`,
  `While down, the server was spared ${sparedInOutage} of ${outage.length * ROUTES.length} requests.`,
);

if (!sparedInHang || servedInHang < hang.length || !sparedInOutage || stopped) {
  console.error(
    'The circuit should have stopped only /orders, then everything, and closed at the end.',
  );
  process.exitCode = 1;
}
