import { having, NAME, problemsIn, problemsWith, rejectProblems, ANYTHING } from '../support/rules';
import { REGISTRY, type CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';
import { Membership } from './membership';
import { driverFor, type RedisClient, type RedisDriver } from './redis-driver';

/** What `new RedisFleet()` takes. */
export interface RedisFleetOptions {
  /** Your own ioredis or node-redis client. The fleet duplicates it to subscribe, and never closes it. */
  client: RedisClient;
  /** Begins every key and the channel. Processes with one prefix are one fleet. Default: `'ofetch-breaker'`. */
  prefix?: string;
}

const CLIENT = having('duplicate', 'an ioredis or node-redis client');

/** The longest that `start()` waits for the fleet's state. */
const BOOT_WAIT = 250;

/** Shares a registry's circuits with other processes, through Redis. No call ever waits for Redis. */
export class RedisFleet {
  readonly #registry: CircuitBreakerRegistry;
  readonly #driver: RedisDriver;
  readonly #prefix: string;
  #membership: Membership | undefined;
  #leaving: Promise<unknown> = Promise.resolve();

  /** @throws CircuitOptionsError with every problem of its arguments. */
  constructor(registry: CircuitBreakerRegistry, options: RedisFleetOptions) {
    const { client, prefix = 'ofetch-breaker' } = { ...options };
    rejectProblems([
      ...problemsWith('registry', registry, REGISTRY),
      ...problemsWith('client', client, CLIENT),
      ...problemsIn(options, { client: ANYTHING, prefix: NAME }),
    ]);
    this.#registry = registry;
    this.#driver = driverFor(client);
    this.#prefix = prefix;
  }

  /**
   * Joins the fleet. Resolves once its state has been read, or after 250 ms if Redis is slow or down:
   * joining then goes on in the background. Never rejects; trouble goes to the registry's `error` event.
   */
  start(): Promise<void> {
    const address = { driver: this.#driver, prefix: this.#prefix, member: crypto.randomUUID() };
    this.#membership ??= new Membership(this.#registry, address);
    return this.#membership.joined(BOOT_WAIT);
  }

  /** Leaves the fleet, and closes the connection that it opened. Circuits keep their state and go on locally. */
  async stop(): Promise<void> {
    this.#leaving = Promise.all([this.#leaving, this.#membership?.leave()]);
    this.#membership = undefined;
    await this.#leaving;
  }
}
