// Holds the built package to its limits of memory and time. Every transport here is a stub.
import { flapping } from './flapping.mjs';
import { LARGE_REQUESTS, largeRequests } from './large-requests.mjs';
import { manyOrigins } from './many-origins.mjs';

// Nothing may reach the network, even if a stub is passed over.
delete globalThis.fetch;

for (const [title, scenario] of Object.entries(LARGE_REQUESTS)) {
  for (const inTrouble of [false, true]) {
    console.log(`${title}, ${inTrouble ? 'beside a broken route' : 'all healthy'}`);
    await largeRequests(scenario, inTrouble);
  }
}

for (const [title, scenario] of Object.entries({
  'all healthy': { status: 200, state: 'closed' },
  'all open': { status: 503, state: 'open' },
  'all open, under a ManualControl': { status: 503, state: 'open', control: 'closed' },
  'all isolated by a ManualControl': { status: 200, state: 'isolated', control: 'isolated' },
})) {
  console.log(`1,000,000 origins, ${title}`);
  await manyOrigins(scenario);
}

console.log('5,000,000 calls to a dependency that flaps');
await flapping();

console.log(process.exitCode ? 'A limit was broken.' : 'All limits held.');
