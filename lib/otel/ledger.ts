import type { CircuitObserver, PartNews } from '../circuit/circuit-events';
import { totalsOf, type CircuitStatus, type CircuitTotals } from '../circuit/circuit-status';
import type { Transition } from '../circuit/circuit-status';
import type { OriginCircuit } from '../circuit/origin-circuit';
import type { CircuitState } from '../options/circuit-state-provider';
import { OPEN_REASONS, type OpenReason } from '../policy/policy-status';
import type { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';

/** What one set of attributes has counted. */
export interface Account {
  readonly attributes: { circuit: string; dry_run?: true };
  readonly calls: Record<keyof CircuitTotals, number>;
  readonly transitions: Record<CircuitState, number>;
  readonly openings: Record<OpenReason, number>;
  partOpenings: number;
}

/** A living circuit at the moment of a collection. */
export type Reading = CircuitStatus & { parts: number };

export const STATES = ['closed', 'open', 'half-open', 'isolated'] as const;

const MAX_LABELS = 200;
const OVERFLOW = 'other';

/**
 * Keeps counters rising while circuits are evicted, reset and restored, and registries come and go.
 *
 * The first 200 names keep their labels for good. An SDK remembers every series it has seen and goes
 * on exporting its last value, so a label that was given up would free nothing and freeze its gauges.
 */
export class Ledger implements CircuitObserver<OriginCircuit> {
  /** The registries that are being reported, and how many have asked for each. */
  readonly #followed = new Map<CircuitBreakerRegistry, { users: number; leave(): void }>();
  /** Registries that have been reported and left. Their calls since then are not counted. */
  readonly #left = new WeakSet<CircuitBreakerRegistry>();
  readonly #labels = new Map<string, string>();
  readonly #accounts = new Map<string, Account>();
  /** How much of each circuit's totals is in the accounts. */
  readonly #booked = new WeakMap<OriginCircuit, Readonly<CircuitTotals>>();

  /** Reports a registry, once however many ask. Returns the function that withdraws this request. */
  follow(registry: CircuitBreakerRegistry): () => void {
    const following = this.#followed.get(registry) ?? { users: 0, leave: this.#join(registry) };
    this.#followed.set(registry, following);
    following.users++;
    return () => {
      if (--following.users > 0) return;
      following.leave();
      for (const circuit of registry) this.removed(circuit);
      this.#followed.delete(registry);
      this.#left.add(registry);
    };
  }

  added({ name }: OriginCircuit): void {
    this.#labelOf(name);
  }

  removed(circuit: OriginCircuit): void {
    this.#book(circuit, circuit.status());
  }

  changed(circuit: OriginCircuit, { cause, before, after }: Transition): void {
    const { phase } = after;
    if (cause === 'restore') {
      // Totals that come from a snapshot were counted when they happened, here or in another process.
      this.#book(circuit, before);
      this.#booked.set(circuit, after.totals);
    } else if (phase.state === 'open' || phase.state !== before.phase.state) {
      const { transitions, openings } = this.#book(circuit, after);
      transitions[phase.state]++;
      if (phase.state === 'open' || phase.state === 'isolated') openings[phase.reason]++;
    }
  }

  partChanged(circuit: OriginCircuit, ...[name]: PartNews): void {
    if (name === 'partOpened') this.#book(circuit, circuit.status()).partOpenings++;
  }

  /** Every account with its living circuits, of which it may have none left. */
  read(): Map<Account, Reading[]> {
    const living = new Map<Account, Reading[]>();
    for (const account of this.#accounts.values()) living.set(account, []);
    for (const circuit of [...this.#followed.keys()].flatMap((registry) => [...registry])) {
      const reading = Object.assign(circuit.status(), { parts: circuit.gate.parts.length });
      const account = this.#book(circuit, reading);
      if (!living.get(account)?.push(reading)) living.set(account, [reading]);
    }
    return living;
  }

  #join(registry: CircuitBreakerRegistry): () => void {
    for (const circuit of registry) {
      this.added(circuit);
      if (this.#left.has(registry)) this.#booked.set(circuit, circuit.status().totals);
    }
    return registry.host.events.observe(this);
  }

  /** Adds a circuit's latest calls to its account, and returns that. */
  #book(circuit: OriginCircuit, { totals, isDryRun }: CircuitStatus): Account {
    const label = this.#labelOf(circuit.name);
    const key = `${String(isDryRun)} ${label}`;
    const account = this.#accounts.get(key) ?? emptyAccount(label, isDryRun);
    this.#accounts.set(key, account);
    const booked = this.#booked.get(circuit) ?? totalsOf();
    for (const outcome of Object.keys(totals) as (keyof CircuitTotals)[]) {
      account.calls[outcome] += totals[outcome] - booked[outcome];
    }
    this.#booked.set(circuit, totals);
    return account;
  }

  #labelOf(name: string): string {
    // The overflow's label is escaped, and so is whatever that could collide with.
    if (this.#labels.size < MAX_LABELS) this.#labels.set(name, name.replace(/^_*other$/, '_$&'));
    return this.#labels.get(name) ?? OVERFLOW;
  }
}

function emptyAccount(circuit: string, isDryRun: boolean): Account {
  return {
    attributes: isDryRun ? { circuit, dry_run: true } : { circuit },
    calls: totalsOf(),
    transitions: zeros(STATES),
    openings: zeros(OPEN_REASONS),
    partOpenings: 0,
  };
}

function zeros<Key extends string>(keys: readonly Key[]): Record<Key, number> {
  return Object.fromEntries(keys.map((key) => [key, 0])) as Record<Key, number>;
}
