// The library's main job, and the faults that each runtime's fetch reports in its own way. It is one
// file that uses only web APIs, so that every runtime can take it as it is.
import {
  $fetch,
  BrokenCircuitError,
  CircuitBreakerRegistry,
  CircuitBroken,
  defaultRegistry,
  FetchError,
  ManualClock,
  ResilientFetchClient,
  TimeoutError,
  type ClientOptions,
} from 'ofetch-breaker';

/** Origins on loopback: two that answer, and one where nothing listens. */
type Origins = { main: string; other: string; refusing: string };
type Checks = Record<string, (origins: Origins) => Promise<void>>;

function same(actual: unknown, expected: unknown) {
  const [got, wanted] = [actual, expected].map((value) => JSON.stringify(value));
  if (got !== wanted) throw new Error(`Expected ${wanted}, got ${got}`);
}

async function rejects<T>(call: Promise<unknown>, type: new (...args: never[]) => T): Promise<T> {
  const [end] = await Promise.allSettled([call]);
  if (end.status === 'rejected' && end.reason instanceof type) return end.reason;
  throw new Error(`Expected ${type.name}, got ${'reason' in end ? end.reason : 'a result'}`);
}

function setUp(options?: ClientOptions) {
  const clock = new ManualClock();
  const registry = new CircuitBreakerRegistry({ clock });
  const circuit = { threshold: 3, breakDuration: 5000 };
  const client = new ResilientFetchClient({ registry, circuit, ...options });
  /** The totals that are not 0. */
  const counted = (name: string) => {
    const totals = Object.entries(registry.get(name)?.snapshot().totals ?? {});
    return Object.fromEntries(totals.filter(([, count]) => count > 0));
  };
  return { clock, registry, client, counted };
}

/** How many requests `/status` has had since the last time that this was asked. */
const hits = async (origin: string) => (await fetch(`${origin}/hits`)).json();

async function tripped(origin: string) {
  const parts = setUp({ retry: 0 });
  await hits(origin);
  for (let call = 0; call < 3; call++) {
    same((await rejects(parts.client.fetch(`${origin}/status/503`), FetchError)).status, 503);
  }
  return parts;
}

const READERS = ['json', 'text', 'arrayBuffer', 'blob'] as const;

const EVERYWHERE: Checks = {
  async 'stops sending after three 503s'({ main }) {
    const { client } = await tripped(main);
    const refusal = await rejects(client.fetch(`${main}/status/200`), BrokenCircuitError);
    same([refusal.code, refusal.circuit, refusal.retryAfter], ['ERR_CIRCUIT_OPEN', main, 5000]);
    same(refusal.stack?.includes(main), true);
    same(await hits(main), 3);
  },

  async 'refuses a create() child too, and not another origin'({ main, other }) {
    const { client } = await tripped(main);
    await rejects(client.create({ baseURL: main }).fetch('/status/200'), BrokenCircuitError);
    same(await client.fetch(`${other}/status/200`), { status: 200 });
  },

  async 'sends one of 50 calls made at once after the break, then resumes'({ main }) {
    const { client, clock, registry } = await tripped(main);
    await hits(main);
    clock.advance(5000);
    await Promise.allSettled(Array.from({ length: 50 }, () => client.fetch(`${main}/status/200`)));
    same([await hits(main), registry.get(main)?.state], [1, 'closed']);
    same(await client.fetch(`${main}/status/200`), { status: 200 });
  },

  async 'trips $fetch with the defaults, on a string, a URL or a Request'({ other }) {
    const url = `${other}/status/500`;
    for (const request of [url, url, url, new URL(url), new Request(url)]) {
      await rejects($fetch(request), FetchError);
    }
    same(defaultRegistry.get(other)?.state, 'open');
    await rejects($fetch.native(url), BrokenCircuitError);
  },

  async 'times out each attempt, and counts one failure'({ main }) {
    let sent = 0;
    const { client, counted } = setUp({ fetch: (url, init) => (sent++, fetch(url, init)) });
    const call = client.fetch(`${main}/silence`, { timeout: 50, retry: 2 });
    // At older compatibility dates, workerd's fetch moves the name of an abort's reason into the message.
    same(String((await rejects(call, FetchError)).cause).includes('TimeoutError'), true);
    same([sent, counted(main)], [3, { failure: 1 }]);
  },

  async 'times out a body that never ends'({ main }) {
    const { client, counted } = setUp({ timeout: 200, retry: 0 });
    await rejects(client.fetch(`${main}/endless-body`), Error);
    same(counted(main), { failure: 1 });
  },

  async 'counts AbortSignal.timeout as a failure'({ main }) {
    const { client, counted } = setUp();
    await rejects(client.fetch(`${main}/silence`, { signal: AbortSignal.timeout(50) }), FetchError);
    same(counted(main), { failure: 1 });
  },

  async 'does not hold an abort against the origin, whatever its reason'({ main }) {
    const { client, counted } = setUp();
    for (const [id, reason] of [undefined, new Error('left the page'), 'text'].entries()) {
      const controller = new AbortController();
      const call = client.fetch(`${main}/silence/${id}`, { signal: controller.signal });
      await fetch(`${main}/arrival/${id}`);
      controller.abort(reason);
      await rejects(call, FetchError);
    }
    same(counted(main), { success: 3 });
  },

  async 'opens on refused connections'({ refusing }) {
    const { client, counted } = setUp();
    await rejects(client.fetch(refusing), FetchError);
    await rejects(client.fetch(refusing, { method: 'POST', body: { id: 1 } }), FetchError);
    await rejects(client.native(refusing), Error);
    await rejects(client.fetch(refusing), BrokenCircuitError);
    same(counted(refusing), { failure: 3, refused: 1 });
  },

  async 'counts a reset and a body cut short as failures'({ main }) {
    const { client, counted } = setUp();
    await rejects(client.fetch(`${main}/reset`), FetchError);
    await rejects(client.fetch(`${main}/short-body`), Error);
    same(counted(main), { failure: 2 });
  },

  async 'counts a body that is left to the caller and cut short as a failure'({ main }) {
    const { client, counted } = setUp();
    const response = await client.native(`${main}/short-body`);
    await rejects(response.text(), Error);
    same(counted(main), { failure: 1 });
  },

  async 'ends each way of reading an idle body in a TimeoutError'({ main }) {
    const url = `${main}/endless-body`;
    for (const read of READERS) {
      const { client, counted } = setUp({ idleTimeout: 20 });
      await rejects((await client.native(url))[read](), TimeoutError);
      same(counted(main), { failure: 1 });
    }
    await rejects(setUp({ idleTimeout: 20 }).client.fetch(url), TimeoutError);
  },

  async 'ends each way of reading an aborted body as fetch does'({ main }) {
    async function nameOfError(send: typeof fetch, read: (typeof READERS)[number]) {
      const controller = new AbortController();
      const response = await send(`${main}/endless-body`, { signal: controller.signal });
      // An SDK looks at the body first.
      const reading = response.body && response[read]();
      controller.abort();
      return (await rejects(reading as Promise<unknown>, Error)).name;
    }
    for (const options of [{}, { idleTimeout: 60_000 }, { timeout: 60_000 }]) {
      const { native } = setUp(options).client;
      for (const read of READERS) {
        same(await nameOfError(native, read), await nameOfError(fetch, read));
      }
    }
  },

  async 'lets timers and sockets run during a loop of refused calls'({ main }) {
    const { client } = await tripped(main);
    let isAnswered = false;
    const other = new Promise((resolve) => setTimeout(resolve)).then(() => hits(main));
    void other.then(() => (isAnswered = true));
    for (let call = 0; call < 500_000 && !isAnswered; call++) {
      await client.fetch(main, { fallback: () => null });
    }
    same(isAnswered, true);
  },

  async 'does not hold a bad header or body against the origin'({ main }) {
    const { client, counted } = setUp();
    const url = `${main}/status/200`;
    await hits(main);
    await rejects(client.fetch(url, { headers: { 'bad name': 'x' } }), TypeError);
    await rejects(client.native(url, { headers: { 'bad name': 'x' } }), TypeError);
    await rejects(client.native(url, { headers: { name: 'line\nbreak' } }), TypeError);
    await rejects(client.fetch(url, { method: 'GET', body: 'text' }), FetchError);
    same([await hits(main), counted(main)], [0, { ignored: 3 }]);
  },

  async 'does not hold a bad URL against a circuit'() {
    const { registry, counted } = setUp();
    const call = registry.circuit('api').execute(() => fetch('http://'));
    await rejects(call, TypeError);
    same(counted('api'), { ignored: 1 });
  },

  async 'guards a decorated method, with its this, timeout and fallback'() {
    const { clock, registry, counted } = setUp();
    class Rates {
      source = (): Promise<number> => new Promise(() => undefined);

      @CircuitBroken({
        registry,
        threshold: 2,
        breakDuration: 5000,
        timeout: 20,
        fallback: (error) => [error instanceof TimeoutError, error instanceof BrokenCircuitError],
      })
      async quote(amount: number): Promise<unknown> {
        return amount * (await this.source());
      }
    }
    const rates = new Rates();
    same(await rates.quote(2), [true, false]);
    same(await rates.quote(2), [true, false]);
    rates.source = async () => 21;
    same(await rates.quote(2), [false, true]);
    clock.advance(5000);
    same(await rates.quote(2), 42);
    same(counted('Rates.quote'), { success: 1, failure: 2, refused: 1 });
  },
};

const ON_A_SERVER: Checks = {
  async 'forwards a body with the length that it has from fetch'({ main }) {
    async function lengthSent(body: unknown) {
      const init = { method: 'PUT', body, duplex: 'half' } as RequestInit;
      return (await fetch(`${main}/length`, init)).json();
    }
    const url = `${main}/sized`;
    const length = await lengthSent((await fetch(url)).body);
    for (const options of [{}, { idleTimeout: 60_000 }]) {
      const { client, counted } = setUp(options);
      same(await lengthSent((await client.native(url)).body), length);
      same(await lengthSent(await client.fetch(url, { responseType: 'stream' })), length);
      same(counted(main), { success: 2 });
    }
  },
};

const IN_A_PAGE: Checks = {
  async "charges a relative URL to the page's origin"({ main }) {
    const { client, counted } = setUp();
    for (const url of ['/status/503', 'status/503', `${main.replace('http:', '')}/status/503`]) {
      await rejects(client.fetch(url), FetchError);
    }
    await rejects(client.create({ baseURL: '/status' }).fetch('/200'), BrokenCircuitError);
    same(counted(main), { failure: 3, refused: 1 });
  },

  async 'follows a <base> element'({ main, other }) {
    const { client, counted } = setUp();
    const base = Object.assign(document.createElement('base'), { href: other });
    document.head.append(base);
    await client.fetch('/status/200').finally(() => base.remove());
    same([counted(main), counted(other)], [{}, { success: 1 }]);
  },

  async 'does not count an opaque response as a failure'({ other }) {
    const { client, counted } = setUp();
    same((await client.raw(`${other}/status/503`, { mode: 'no-cors' })).status, 0);
    same(counted(other), { success: 1 });
  },

  // It comes last, because a gesture lasts for seconds.
  async "lets a user's click probe before the break is over"({ main }) {
    let status = 503;
    const { client, registry } = setUp({
      circuit: {},
      retry: 0,
      fetch: () => fetch(`${main}/status/${status}`),
    });
    for (let call = 0; call < 5; call++) await rejects(client.fetch(main), FetchError);
    status = 200;
    await rejects(client.fetch(main), BrokenCircuitError);
    const clicked = new Promise((resolve) => {
      addEventListener('click', () => resolve(client.fetch(main)), { once: true });
    });
    console.log('click me');
    same([await clicked, registry.get(main)?.state], [{ status: 200 }, 'closed']);
  },
};

/** Runs every check. One that failed has a `problem`. */
export async function runJob(origins: Origins) {
  const checks = { ...EVERYWHERE, ...('document' in globalThis ? IN_A_PAGE : ON_A_SERVER) };
  const results: { name: string; problem?: string }[] = [];
  for (const [name, check] of Object.entries(checks)) {
    results.push({ name, problem: await check(origins).then(() => undefined, String) });
  }
  return results;
}
