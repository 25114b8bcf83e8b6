const SERVICES = ['catalog', 'orders', 'accounts', 'billing', 'search'];
const RESOURCES = ['items', 'lists', 'notes', 'events', 'files', 'labels', 'reports', 'rules'];
const WRITES = ['POST', 'PUT', 'PATCH', 'DELETE'];
const SIZES = [
  { routes: 4, services: 3 },
  { routes: 12, services: 4 },
  { routes: 40, services: 5 },
];
const IDS_IN_A_ROUTE = 5000;

/** A made-up REST API and its callers. The routes, and the keys, stand in order of popularity. */
export class Api {
  #draw;

  /** `keys` is how many API keys its callers have. */
  constructor(draw, keys) {
    this.#draw = draw;
    const size = draw.oneOf(SIZES);
    this.keys = Array.from({ length: keys }, () => this.#token());
    const routes = Array.from({ length: size.routes }, (_, index) =>
      this.#drawRoute(SERVICES[index % size.services], index),
    );
    this.routes = routes.toSorted((a, b) => a.rank - b.rank);
  }

  /** What a caller asks for. `fixed` sets some of its `route`, `id` and `key`. */
  drawRequest(fixed = {}) {
    const draw = this.#draw;
    const { route = draw.byRank(this.routes) } = fixed;
    const { id = route.idOf?.(Math.floor(draw.logUniform(1, IDS_IN_A_ROUTE))) } = fixed;
    const { key = draw.byRank(this.keys) } = fixed;
    return { route, id, key };
  }

  /** Calls at `rate` a second between two times, each with its own request id and luck. */
  drawCalls(rate, from, to, fixed) {
    const draw = this.#draw;
    const calls = [];
    for (let at = from; (at += draw.exponential(1000 / rate)) < to;) {
      const request = this.drawRequest(fixed);
      calls.push({
        ...request,
        at,
        requestId: this.#token(),
        latency: draw.logNormal(request.route.latency, request.route.spread),
        luck: draw.unit(),
      });
    }
    return calls;
  }

  /** The first route reads one item, and the second writes, so that every fault has a victim. */
  #drawRoute(service, index) {
    const draw = this.#draw;
    const isWrite = index === 1 || (index > 0 && draw.unit() < 0.3);
    const hasId = index === 0 || draw.unit() < 0.6;
    const isSlow = draw.unit() < 0.1;
    return {
      service,
      method: isWrite ? draw.oneOf(WRITES) : 'GET',
      path: `/v1/${service}/${RESOURCES[index % RESOURCES.length]}`,
      idOf: hasId ? draw.oneOf([String, slugOf]) : undefined,
      latency: isSlow ? draw.uniform(5000, 15_000) : draw.logUniform(20, 1000),
      // A slow route's answers still come before its callers' timeout.
      spread: isSlow ? 0.2 : 0.5,
      rank: draw.unit(),
    };
  }

  #token() {
    const half = () => Math.floor(this.#draw.unit() * 2 ** 32).toString(16);
    return half() + half();
  }
}

/** A name such as `ke-bo-ra`, with a syllable for each digit. */
function slugOf(number) {
  const syllables = ['ra', 'ke', 'bo', 'mi', 'tu', 'sa', 'le', 'no', 'vi', 'du'];
  return [...String(number)].map((digit) => syllables[digit]).join('-');
}

/** A call as the arguments of `fetch`. */
export function toHttp({ route, id, key, requestId }) {
  const headers = { 'x-request-id': requestId, ...(key && { authorization: `Bearer ${key}` }) };
  const url = `https://api.test${route.path}${id === undefined ? '' : `/${id}`}`;
  return [url, { method: route.method, headers }];
}
