import { EVENT_NAME, type CircuitEventMap, type Listener } from '../circuit/circuit-events';
import { OriginCircuit } from '../circuit/origin-circuit';
import type { CircuitOptions, OverrideOptions } from '../options/circuit-options';
import { overlay, OverrideLayer } from '../options/settings';
import { checkedName, CIRCUIT_RULES, CLOCK, OF_ONE_CIRCUIT } from '../options/validate';
import { providerProblems, SHARED_RULES } from '../options/validate';
import type { Clock } from '../support/clock';
import { ANYTHING, checkOptions, FUNCTION, having, leftOut, oneOf } from '../support/rules';
import { problemsIn, problemsWith, rejectProblems, wholeNumber } from '../support/rules';
import { sharedByBuilds } from '../support/shared-by-builds';
import { unlessThrown } from '../support/values';
import { Entry, EvictionOrder } from './eviction-order';
import { RegistryHost } from './registry-host';
import { checkSnapshot, type RegistrySnapshot } from './registry-snapshot';

/** The options that all circuits of a registry can share. */
export type SharedCircuitOptions = Omit<CircuitOptions, 'name' | 'stateProvider'>;

/** What `new CircuitBreakerRegistry()` takes. */
export interface RegistryOptions {
  /** The layer of options under every circuit's own. */
  circuit?: SharedCircuitOptions;
  /** The source of time for every circuit. Default: `performance.now()`. */
  clock?: Clock;
  /** How many circuits clients and `name` functions may create before some are evicted. Default: 10,000. */
  maxCircuits?: number;
}

export const REGISTRY = having('configure', 'a CircuitBreakerRegistry');

const RULES = { circuit: ANYTHING, clock: CLOCK, maxCircuits: wholeNumber(1) };
const FIXED = leftOut([...OF_ONE_CIRCUIT, 'manualControl', 'clock'], 'of an override');
const ORIGIN = /^https?:\/\/[^/\\?#@\s]+\/?$/i;

/** Circuits by name, with the options and the listeners that they share. */
export class CircuitBreakerRegistry implements Iterable<OriginCircuit> {
  /** @internal */
  readonly host: RegistryHost;
  readonly #entries = new Map<string, Entry>();
  readonly #evictable = new EvictionOrder();
  readonly #maxCircuits: number;

  /** @throws CircuitOptionsError with every problem of `options`. */
  constructor(options: RegistryOptions = {}) {
    const { circuit = {}, clock, maxCircuits = 10_000 } = { ...options };
    checkOptions(options, RULES, problemsIn(circuit, SHARED_RULES));
    this.#maxCircuits = maxCircuits;
    this.host = new RegistryHost(this, clock);
    this.host.configure(circuit);
    this.host.events.observe<OriginCircuit>({
      changed: (circuit) => {
        const entry = this.#entries.get(circuit.name);
        if (entry?.circuit === circuit) this.#evictable.touch(entry);
      },
    });
  }

  /** How many circuits the registry holds. */
  get size(): number {
    return this.#entries.size;
  }

  /**
   * The circuit of that name, made if need be, and never evicted. `options`, if given, replace the
   * circuit's own; its state is kept.
   */
  circuit(name: string, options?: CircuitOptions): OriginCircuit {
    const isNew = !this.get(name);
    if (isNew) checkedName(name, 'name');
    if (options !== undefined) {
      const rules = { ...CIRCUIT_RULES, name: oneOf(name) };
      checkOptions(options, rules, providerProblems({ ...options, name }, this));
      options.stateProvider?.serve(this, name);
    }
    const circuit = this.obtain(name, true);
    if (options || isNew) circuit.gate.setup.reconfigure(options && overlay({}, options));
    return circuit;
  }

  /** Replaces the registry's layer of options, for the circuits it holds and those to come. */
  configure(options: SharedCircuitOptions): void {
    checkOptions(options, SHARED_RULES);
    this.host.configure(options);
  }

  /**
   * Sets options for one circuit over those of all its callers, on top of its earlier overrides.
   * `undefined` removes an option, or in place of `options` all of them.
   */
  override(name: string, options: OverrideOptions | undefined): void {
    const circuit = this.get(checkedName(name, 'name'));
    name = circuit?.name ?? canonicalName(name);
    const { overrides } = this.host;
    if (options === undefined) overrides.delete(name);
    else {
      checkOptions(options, { ...CIRCUIT_RULES, ...FIXED });
      const merged = overlay({}, { ...overrides.get(name)?.options, ...options });
      overrides.set(name, new OverrideLayer(merged));
    }
    circuit?.gate.setup.reconfigure();
  }

  /** The circuit of that name, if the registry holds one. */
  get(name: string): OriginCircuit | undefined {
    return this.#entryOf(name)?.circuit;
  }

  /** Forgets a circuit, and says whether there was one. The next call to that name starts afresh. */
  delete(name: string): boolean {
    const entry = this.#entryOf(name);
    if (!entry) return false;
    this.#entries.delete(entry.circuit.name);
    this.#evictable.remove(entry);
    for (const observer of this.host.events.observers) observer.removed?.(entry.circuit);
    return true;
  }

  /** For tests: silently makes every circuit as new. Options and listeners stay. */
  reset(): void {
    for (const circuit of [...this]) circuit.load();
  }

  /** Listens to every circuit, whoever caused the event. Returns the function that stops listening. */
  on<Name extends keyof CircuitEventMap>(event: Name, listener: Listener<Name>): () => void {
    const problems = problemsWith('event', event, EVENT_NAME);
    rejectProblems(problems.concat(problemsWith('listener', listener, FUNCTION)));
    return this.host.events.on(event, listener);
  }

  /** Every circuit's state and evidence as plain JSON, for `restore()` here or in another process. */
  snapshot(): RegistrySnapshot {
    const entries = [...this.#entries.values()];
    const takenAt = Date.now();
    const circuits = entries.map((it) => ({ ...it.circuit.save(), takenAt, kept: it.isKept }));
    return { version: 1, circuits };
  }

  /** `snapshot()`, so that a registry can go straight into a response or a log. */
  toJSON(): RegistrySnapshot {
    return this.snapshot();
  }

  /**
   * Silently sets the circuits that a `snapshot()` names. The time since then counts against breaks.
   *
   * @throws TypeError if the snapshot is malformed or of an unknown version. Nothing changes then.
   */
  restore(snapshot: unknown): void {
    checkSnapshot(snapshot);
    for (const stored of snapshot.circuits) {
      const { name, kept, takenAt } = stored;
      // Not checked against the longest name: what was stored opens whole.
      if (!this.#entries.has(name)) this.#add(name, kept);
      this.obtain(name, kept).load(stored, Math.max(0, Date.now() - takenAt));
    }
  }

  /** The circuits, oldest first. */
  *[Symbol.iterator](): IterableIterator<OriginCircuit> {
    for (const { circuit } of this.#entries.values()) yield circuit;
  }

  /** @internal A caller's circuit, made if need be. Once it is asked to `keep`, it is never evicted. */
  obtain(name: string, keep: boolean): OriginCircuit {
    const entry = this.#entryOf(name) ?? this.#add(canonicalName(checkedName(name, 'name')), keep);
    if (entry.isKept) return entry.circuit;
    entry.isKept = keep;
    this.#evictable.touch(entry);
    return entry.circuit;
  }

  /** A stored circuit keeps its name, however that is written. */
  #entryOf(name: string): Entry | undefined {
    return this.#entries.get(name) ?? this.#entries.get(canonicalName(name));
  }

  #add(name: string, keep: boolean): Entry {
    while (!keep && this.#evictable.size >= this.#maxCircuits) {
      const victim = this.#evictable.victim();
      if (victim) this.delete(victim.circuit.name);
    }
    const entry = new Entry(new OriginCircuit({ name }, this.host));
    this.#entries.set(name, entry);
    for (const observer of this.host.events.observers) observer.added?.(entry.circuit);
    return entry;
  }
}

/** A name that is an origin, as a client writes that: with no slash, capital or default port. Any other name stays as it is. */
export function canonicalName(name: string): string {
  return (ORIGIN.test(name) && unlessThrown(() => new URL(name).origin)) || name;
}

/** The registry of the exported `$fetch`, and of `@CircuitBroken()` unless it is given another. */
export const defaultRegistry = sharedByBuilds(
  'defaultRegistry',
  () => new CircuitBreakerRegistry(),
);
