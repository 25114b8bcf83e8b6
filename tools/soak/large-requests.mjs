import { createFetch } from 'ofetch';
import { CircuitBreakerRegistry, ManualClock, ResilientFetchClient } from 'ofetch-breaker';
import { heapInUse, limit, measure } from './measure.mjs';

const ORIGIN = 'https://large.test';
const FIVE_MB = 'x'.repeat(5_000_000);
const HEADERS = Object.fromEntries(
  Array.from({ length: 1000 }, (_, i) => [`x-field-${i}`, 'value']),
);
/** Under the size of one large request, so that keeping even one of them shows. */
const HELD_MIB = 2;

/** A word for each digit in base 32, so that paths differ in every place and none is a number. */
const pathOf = (index) => [...index.toString(32).padStart(4, '0')].map((it) => `/w${it}`).join('');

/**
 * `request(base, index)` gives the arguments of a call, different each time. `added` is the most
 * microseconds that the breaker may add to one.
 */
export const LARGE_REQUESTS = {
  'a URL of 5 MB': {
    calls: 400,
    added: 2000,
    request: (base, index) => [`${base}/item-${index}/${FIVE_MB}`],
  },
  'a query of 5 MB': {
    calls: 400,
    added: 2000,
    request: (base, index) => [`${base}?item=${index}&text=${FIVE_MB}`],
  },
  'a body of 5 MB': {
    calls: 400,
    added: 2000,
    request: (base, index) => [
      base,
      { method: 'POST', body: `{"item":${index},"text":"${FIVE_MB}"}` },
    ],
  },
  '1,000 headers': {
    calls: 2000,
    added: 1000,
    request: (base, index) => [base, { headers: { ...HEADERS, 'x-item': `${index}` } }],
  },
  '1,000,000 distinct paths': {
    calls: 1_000_000,
    added: 20,
    request: (base, index) => [base + pathOf(index)],
  },
};

const [WELL, ILL] = [200, 500].map((status) => new Response(null, { status }));

/** Reads the URL and the body, as any transport does. That makes V8 join their pieces. */
async function transport(url, { body = '' }) {
  return /^\{|^$/.test(body) && /^https:\/\/large\.test\/fine/.test(url) ? WELL : ILL;
}

/** Makes the calls, all healthy or, `inTrouble`, with every other one to a route that fails. */
export async function largeRequests({ calls, added, request }, inTrouble) {
  const isBroken = (index) => inTrouble && index % 2 === 1;
  const requestAt = (index) => request(`${ORIGIN}/${isBroken(index) ? 'broken' : 'fine'}`, index);
  const defaults = { retry: 0, ignoreResponseError: true };
  const plain = createFetch({ defaults, fetch: transport });
  const bare = await measure(Math.min(calls, 100_000), (index) => plain(...requestAt(index)));

  const clock = new ManualClock();
  const registry = new CircuitBreakerRegistry({ clock });
  const client = new ResilientFetchClient({ ...defaults, registry, fetch: transport });
  const refused = { asPart: 0, healthy: 0 };
  const before = await heapInUse();
  const run = await measure(calls, async (index) => {
    clock.advance(20);
    await client.fetch(...requestAt(index)).catch((error) => {
      if (error.code !== 'ERR_CIRCUIT_OPEN') throw error;
      if (!isBroken(index)) refused.healthy++;
      else if (error.part) refused.asPart++;
    });
  });

  const held = run.heap + run.growth - before;
  const extra = run.late - bare.late;
  limit(extra <= added, `a call: ${extra.toFixed(1)} µs more than ofetch's (limit ${added})`);
  limit(held <= HELD_MIB, `heap: ${held.toFixed(2)} MiB held (limit ${HELD_MIB})`);
  limit(refused.healthy === 0, `healthy calls refused: ${refused.healthy}`);
  if (inTrouble) {
    const { parts = [] } = registry.circuit(ORIGIN).snapshot();
    limit(
      refused.asPart >= 0.8 * (calls / 2) && parts.length > 0,
      `parts: ${parts.length}, which refused ${refused.asPart} of ${calls / 2} broken calls (at least 80%)`,
    );
  }
}
