const { setImmediate: nextTurn } = require('node:timers/promises');
const { openClient } = require('./clients.cjs');
const { machineTime, until } = require('./until.cjs');

/** One instance of a service: a registry in a fleet, and three ways to call the same origin. */
class Member {
  /** What the registry has announced, as `{ type, name, at, manual?, message? }`. */
  events = [];
  #origin;
  #ways;
  #closeClient;
  #timer;

  /** With `isTimeStopped`, no break or turn ends, however slow the machine. `build` is another release's. */
  constructor(options, onEvent) {
    const { id, origin, port, kind, clientOptions, prefix, circuit, isTimeStopped, build } =
      options;
    const library = build
      ? require(build)
      : { ...require('ofetch-breaker'), ...require('ofetch-breaker/redis') };
    const clock = isTimeStopped ? new library.ManualClock() : options.clock;
    const registry = new library.CircuitBreakerRegistry({ circuit, clock });
    const { client, close } = openClient(kind, port, clientOptions);
    this.id = id;
    this.registry = registry;
    this.client = client;
    this.fleet = new library.RedisFleet(registry, { client, prefix });
    this.#origin = origin;
    this.#closeClient = close;
    this.#ways = waysToCall(`${origin}/${id}`, registry, library);

    for (const type of ['opened', 'halfOpened', 'closed', 'error']) {
      registry.on(type, ({ context: { name }, manual, error }) => {
        const event = { type, name, at: machineTime(), manual, message: error?.message };
        this.events.push(event);
        onEvent?.(event);
      });
    }
  }

  start() {
    return this.fleet.start();
  }

  /** Starts, and waits for the fleet's state however slow the machine: `start()` is then immediate. */
  async join() {
    await this.start();
    await until(() => Promise.race([this.start().then(() => true), nextTurn(false)]));
  }

  /** Makes one call, and says how it ended: `'ok'`, `'failed'` or `'refused'`. */
  call(way = 'origin') {
    return this.#ways[way]().then(
      () => 'ok',
      (error) => (/^(Broken|Isolated)CircuitError$/.test(error.name) ? 'refused' : 'failed'),
    );
  }

  /** Calls every `ms`, the first time after `offset`, until `rest()`. */
  callEvery(ms, offset = 0) {
    this.rest();
    this.#timer = setTimeout(() => {
      this.#timer = setInterval(() => this.call(), ms);
      this.call();
    }, offset);
  }

  rest() {
    clearInterval(this.#timer);
  }

  snapshot(name = this.#origin) {
    return this.registry.circuit(name).snapshot();
  }

  isolate(name = this.#origin) {
    this.registry.circuit(name).isolate();
  }

  close(name = this.#origin) {
    this.registry.circuit(name).close();
  }

  async stop() {
    this.rest();
    await this.fleet.stop();
    this.#closeClient();
  }
}

function waysToCall(url, registry, { CircuitBroken, ResilientFetchClient }) {
  const client = new ResilientFetchClient({ registry, retry: 0 });
  const unguarded = () => client.fetch(url, { circuit: false });
  class Rates {
    quote() {
      return unguarded();
    }
  }
  const { prototype } = Rates;
  const method = Object.getOwnPropertyDescriptor(prototype, 'quote');
  const decorated = CircuitBroken({ registry })(prototype, 'quote', method);
  Object.defineProperty(prototype, 'quote', decorated ?? method);
  return {
    origin: () => client.fetch(url),
    method: () => new Rates().quote(),
    plain: () => registry.circuit('db').execute(unguarded),
  };
}

module.exports = { Member };
