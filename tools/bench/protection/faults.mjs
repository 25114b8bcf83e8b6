// Kinds of incident in which a part of an API breaks. A fault picks its victim as often as callers do.
import { Api } from './api.mjs';
import { TIMEOUT } from './incidents.mjs';

const RATES = { low: 1, high: 60, runsPerSeed: 1 };
const WAYS = [
  { name: 'answers 500', ...RATES, failure: { risk: 1, failsAfter: 20 } },
  { name: 'times out', ...RATES, failure: { risk: 1, failsAfter: 30_000, error: TIMEOUT } },
];

/** `choose(api)` says which calls are broken, and which request, if any, someone keeps repeating. */
function fault(name, choose, keys = [0, 1, 5, 3000]) {
  function drawIncident(draw, { rate, start, length, aftermath }, { failure }) {
    const api = new Api(draw, draw.oneOf(keys));
    const { isBroken, repeated } = choose(api);
    const calls = [
      ...api.drawCalls(rate, 0, start + length + aftermath),
      ...(repeated ? api.drawCalls(3 * rate, start, start + length, repeated) : []),
    ];
    return {
      rate: repeated ? 4 * rate : rate,
      isBroken,
      during: (call) => (isBroken(call) ? failure : {}),
      calls: calls.sort((a, b) => a.at - b.at),
    };
  }
  return { name, bands: WAYS, lengths: [20_000, 200_000], draw: drawIncident };
}

function services(count) {
  return (api) => {
    const broken = new Set();
    while (broken.size < count) broken.add(api.drawRequest().route.service);
    return { isBroken: ({ route }) => broken.has(route.service) };
  };
}

function sharing(field) {
  return (api) => {
    const victim = api.drawRequest();
    return { isBroken: (call) => call[field] === victim[field] };
  };
}

function repeatedItem(api) {
  const repeated = api.drawRequest({ route: api.routes.find(({ idOf }) => idOf) });
  return { repeated, isBroken: ({ route, id }) => route === repeated.route && id === repeated.id };
}

export const FAULTS = [
  fault('nothing', () => ({ isBroken: () => false })),
  fault('everything', () => ({ isBroken: () => true })),
  fault('one-route', sharing('route')),
  fault('one-service', services(1)),
  fault('two-services', services(2)),
  fault('writes', () => ({ isBroken: ({ route }) => route.method !== 'GET' })),
  fault('one-key', sharing('key'), [5, 3000]),
  fault('one-item', repeatedItem),
];
