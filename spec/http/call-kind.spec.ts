import { CircuitBreakerRegistry, ManualClock, ResilientFetchClient } from 'ofetch-breaker';

type Call = [path: string, init?: RequestInit];

/** Whether a run of failures of the second call opens a circuit on which the first has just succeeded. */
async function areAlike(healthy: Call, failing: Call) {
  const clock = new ManualClock();
  const registry = new CircuitBreakerRegistry({ clock });
  let status = 200;
  const { native } = new ResilientFetchClient({
    registry,
    fetch: async () => new Response(null, { status }),
  });
  async function repeat(times: number, [path, init]: Call) {
    for (let call = 0; call < times; call++) {
      clock.advance(100);
      await native(`https://api.test${path}`, init);
    }
  }
  await repeat(3, healthy);
  status = 500;
  await repeat(5, failing);
  return registry.get('https://api.test')?.state === 'open';
}

const withHeader = (name: string, value: string): Call => ['/a', { headers: { [name]: value } }];
const TOKEN_START = `Bearer ${'a'.repeat(2000)}`;

describe('calls are of one kind, whose failures open the circuit, when they differ in', () => {
  it.each<[string, Call, Call]>([
    ['nothing', ['/a'], ['/a']],
    ['a number', ['/users/1/cart'], ['/users/22/cart']],
    ['a UUID', ['/users/abcdefab-1111-4111-8111-abcdefabcdef'], ['/users/7']],
    ['a long slug', [`/posts/${'a'.repeat(24)}`], [`/posts/${'b'.repeat(30)}`]],
    ['an address', ['/users/a@b.test'], ['/users/c%40d.test']],
    ['their query or fragment', ['/a?page=1'], ['/a?q=x#top']],
    ['another header', withHeader('x-trace', '1'), withHeader('x-trace', '2')],
    ['the case of their method', ['/a', { method: 'put' }], ['/a', { method: 'PUT' }]],
    ['the far end of a huge URL', [`${'/a'.repeat(2e6)}/b`], [`${'/a'.repeat(2e6)}/c`]],
  ])('%s', async (_, healthy, failing) => {
    expect(await areAlike(healthy, failing)).toBe(true);
  });
});

describe('one kind of call fails alone, and opens nothing, when it differs in', () => {
  it.each<[string, Call, Call]>([
    ['its route', ['/cart'], ['/recs/7']],
    ['the version of its API', ['/v1/a'], ['/v2/a']],
    ['its method', ['/a'], ['/a', { method: 'POST' }]],
    [
      'its bearer token',
      withHeader('Authorization', `${TOKEN_START}1`),
      withHeader('Authorization', `${TOKEN_START}2`),
    ],
    ['its API key', withHeader('x-api-key', 'one'), withHeader('x-api-key', 'two')],
    ['a key in its query', ['/a?q=1&api_key=one'], ['/a?q=1&api_key=two']],
    ['the route before a huge query', [`/a?${'q'.repeat(4e6)}`], [`/b?${'q'.repeat(4e6)}`]],
  ])('%s', async (_, healthy, failing) => {
    expect(await areAlike(healthy, failing)).toBe(false);
  });
});
