import type { CircuitObserver } from '../circuit/circuit-host';
import type { Cause } from '../circuit/trigger';
import { emptyTotals, type CircuitTotals } from '../circuit/circuit-snapshot';
import type { CircuitState } from '../options/attachments';
import type { OriginCircuit } from '../circuit/origin-circuit';
import { OPEN_REASONS, type OpenReason } from '../policy/policy';
import type { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';
import { onTransition } from './on-transition';

type CountByState = Record<CircuitState, number>;
type CountByOutcome = Record<keyof CircuitTotals, number>;

/** What one value of the `circuit` attribute has counted, beyond the totals of its living circuits. */
interface Account {
  readonly label: string;
  readonly calls: CountByOutcome;
  readonly transitions: CountByState;
  readonly openings: Record<OpenReason, number>;
}

/** An account at one moment, with its living circuits added in. */
export interface Reading extends Account {
  readonly states: CountByState;
  readonly window: { calls: number; failures: number };
  limit: number;
}

/** A registry that is being reported, and how many have asked for that. */
interface Following {
  users: number;
  readonly subscriptions: (() => void)[];
}

const MAX_LABELS = 200;
const OVERFLOW = 'other';

/** The overflow's label, and whatever escaping it could collide with. */
const RESERVED = /^_*other$/;

/**
 * Keeps counters rising while circuits are evicted, reset and restored, and registries come and go.
 *
 * The first 200 names keep their labels for good. An SDK remembers every series it has seen and goes
 * on exporting its last value, so a label that was given up would free nothing and freeze its gauges.
 */
export class Ledger implements CircuitObserver {
  readonly #followed = new Map<CircuitBreakerRegistry, Following>();
  /** Registries whose totals were carried into the accounts when they were left. */
  readonly #left = new WeakSet<CircuitBreakerRegistry>();
  readonly #accounts = new Map<string, Account>();
  #overflow: Account | undefined;

  /** Reports a registry, once however many ask. Returns the function that withdraws this request. */
  follow(registry: CircuitBreakerRegistry): () => void {
    const following = this.#followed.get(registry) ?? this.#join(registry);
    following.users++;
    return () => {
      if (--following.users > 0) return;
      for (const unsubscribe of following.subscriptions) unsubscribe();
      for (const circuit of registry) this.removed(circuit);
      this.#followed.delete(registry);
      this.#left.add(registry);
    };
  }

  added({ name }: OriginCircuit): void {
    this.#accountOf(name);
  }

  removed(circuit: OriginCircuit): void {
    this.#carry(circuit, 1);
  }

  replacing(circuit: OriginCircuit): void {
    this.#carry(circuit, 1);
  }

  /** Totals that come from a snapshot were counted when they happened, here or in another process. */
  changed(circuit: OriginCircuit, cause: Cause): void {
    if (cause === 'restore') this.#carry(circuit, -1);
  }

  /** One reading for each label, those whose circuit is gone included. */
  read(): Iterable<Reading> {
    const readings = new Map<Account, Reading>();
    const readingOf = (account: Account): Reading => {
      let reading = readings.get(account);
      if (!reading) readings.set(account, (reading = emptyReading(account)));
      return reading;
    };
    for (const account of this.#accounts.values()) readingOf(account);
    if (this.#overflow) readingOf(this.#overflow);

    for (const circuit of [...this.#followed.keys()].flatMap((registry) => [...registry])) {
      const { name, state, totals, calls, failures, limit = 0 } = circuit.snapshot();
      const reading = readingOf(this.#accountOf(name));
      reading.states[state]++;
      reading.limit += limit;
      reading.window.calls += calls;
      reading.window.failures += failures;
      addTotals(reading.calls, totals, 1);
    }
    return readings.values();
  }

  #join(registry: CircuitBreakerRegistry): Following {
    for (const circuit of registry) {
      this.added(circuit);
      if (this.#left.has(registry)) this.#carry(circuit, -1);
    }
    const counting = onTransition(registry, (name, state, reason) => {
      const { transitions, openings } = this.#accountOf(name);
      transitions[state]++;
      if (reason) openings[reason]++;
    });
    const following = { users: 0, subscriptions: [registry.observe(this), ...counting] };
    this.#followed.set(registry, following);
    return following;
  }

  #carry({ name, totals }: OriginCircuit, sign: 1 | -1): void {
    addTotals(this.#accountOf(name).calls, totals, sign);
  }

  #accountOf(name: string): Account {
    const known = this.#accounts.get(name);
    if (known) return known;
    if (this.#accounts.size >= MAX_LABELS) return (this.#overflow ??= emptyAccount(OVERFLOW));
    const account = emptyAccount(RESERVED.test(name) ? `_${name}` : name);
    this.#accounts.set(name, account);
    return account;
  }
}

function emptyAccount(label: string): Account {
  const openings = Object.fromEntries(OPEN_REASONS.map((it) => [it, 0])) as Account['openings'];
  return { label, calls: emptyTotals(), transitions: noneByState(), openings };
}

function emptyReading(account: Account): Reading {
  const window = { calls: 0, failures: 0 };
  return { ...account, calls: { ...account.calls }, states: noneByState(), window, limit: 0 };
}

function noneByState(): CountByState {
  return { closed: 0, open: 0, 'half-open': 0, isolated: 0 };
}

function addTotals(sum: CircuitTotals, totals: CircuitTotals, sign: 1 | -1): void {
  sum.success += sign * totals.success;
  sum.failure += sign * totals.failure;
  sum.ignored += sign * totals.ignored;
  sum.refused += sign * totals.refused;
}
