import { REGISTRY, type CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';
import { ANYTHING, checkOptions, CIRCUIT_NAME, problemsWith } from '../support/rules';
import { addressOf, type FleetAddress } from './connection';
import { Membership } from './membership';
import { Operator, type FleetEntry } from './operator';
import { REDIS_CLIENT, type RedisClient } from './redis-driver';

/** What `new RedisFleet()` takes. */
export interface RedisFleetOptions {
  /** Your own ioredis or node-redis client. The fleet duplicates it to subscribe, and never closes it. */
  client: RedisClient;
  /** Begins every key and the channel. Processes with one prefix are one fleet. Default: `'ofetch-breaker'`. */
  prefix?: string;
}

export const DEFAULT_PREFIX = 'ofetch-breaker';
/** The longest that `start()` waits for the fleet's state. */
const BOOT_WAIT = 250;

/** Shares a registry's circuits with other processes, through Redis. No call ever waits for Redis. */
export class RedisFleet {
  readonly #registry: CircuitBreakerRegistry;
  readonly #address: FleetAddress;
  #membership: Membership | undefined;
  #leaving: Promise<unknown> = Promise.resolve();

  /** @throws CircuitOptionsError with every problem of its arguments. */
  constructor(registry: CircuitBreakerRegistry, options: RedisFleetOptions) {
    const { client, prefix = DEFAULT_PREFIX } = { ...options };
    checkOptions(options, { client: ANYTHING, prefix: CIRCUIT_NAME }, [
      ...problemsWith('registry', registry, REGISTRY),
      ...problemsWith('client', client, REDIS_CLIENT),
    ]);
    this.#registry = registry;
    this.#address = addressOf(client, prefix);
  }

  /**
   * Joins the fleet. Resolves once its state has been read, or after 250 ms if Redis is slow or down:
   * joining then goes on in the background. Never rejects; trouble goes to the registry's `error` event.
   */
  start(): Promise<void> {
    this.#membership ??= new Membership(this.#registry, this.#address);
    return this.#membership.joined(BOOT_WAIT);
  }

  /**
   * The circuits that are isolated or in a fleet-wide outage, by name, as Redis has them now. It needs
   * no `start()`, and rejects if Redis does not answer within a second.
   */
  list(): Promise<FleetEntry[]> {
    const { events } = this.#registry.host;
    return new Operator(this.#address).list((error, name) => events.report({ name }, error));
  }

  /** Leaves the fleet, and closes the connection that it opened. Circuits keep their state and go on locally. */
  async stop(): Promise<void> {
    this.#leaving = Promise.all([this.#leaving, this.#membership?.leave()]);
    this.#membership = undefined;
    await this.#leaving;
  }
}
