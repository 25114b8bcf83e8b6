import { Dependencies } from '@nestjs/common';
import type { CircuitSnapshot } from '../circuit/circuit-snapshot';
import type { OriginCircuit } from '../circuit/origin-circuit';
import { clip } from '../node/shown-text';
import { overlay } from '../options/settings';
import { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';
import { checkOptions, listOf, NAME, problemsWith } from '../support/rules';

/** What `check()` takes. */
export interface CircuitHealthOptions {
  /** The names of the circuits whose outage makes this instance report `down`. Default: none. */
  critical?: readonly string[];
}

/** One circuit in a health report: its state, why it opened, what is left of its break, and its cap. */
export type ListedCircuit = Pick<CircuitSnapshot, 'name' | 'state' | Detail>;
type Detail = 'retryAfter' | 'reason' | 'limit';

/** What `check()` reports under its key. */
export interface CircuitHealth {
  /** `'down'` while a critical circuit is isolated, or in an outage that is more than a blip. */
  status: 'up' | 'down';
  /** At most 50 circuits: the critical ones, then those in an outage, then the closed ones. */
  circuits: ListedCircuit[];
  /** How many circuits the list leaves out, if any. */
  omitted?: number;
  /** The names in `critical` that no circuit has, if any: not called yet, or misspelt. */
  unknown?: string[];
}

const MAX_LISTED = 50;
/** Milliseconds that are too few to take an instance out of rotation for, or to put it back after. */
const BRIEF = 5000;
const RULES = { critical: listOf(NAME) };

/** A health indicator for Terminus. It reads the circuits, and calls nothing. */
export class CircuitHealthIndicator {
  static {
    Dependencies(CircuitBreakerRegistry)(this);
  }

  readonly #registry: CircuitBreakerRegistry;

  constructor(registry: CircuitBreakerRegistry) {
    this.#registry = registry;
  }

  /**
   * Lists the circuits under `key`. Only a `critical` one can make the status `down`, so that a
   * dependency's outage does not restart every instance.
   */
  check<K extends string>(key: K, options: CircuitHealthOptions = {}): Record<K, CircuitHealth> {
    checkOptions(options, RULES, problemsWith('key', key, NAME));
    const names = options.critical ?? [];
    const critical = names.flatMap((name) => this.#registry.get(name) ?? []);
    const unknown = names.filter((name) => !this.#registry.get(name));
    const down = critical.filter(isDown);

    const all = [...this.#registry];
    const troubled = all.filter((circuit) => circuit.status().outage);
    const candidates = [down, critical, troubled, all].flatMap((it) => it.slice(0, MAX_LISTED));
    const listed = [...new Set(candidates)].slice(0, MAX_LISTED);

    const health: CircuitHealth = {
      status: down.length > 0 ? 'down' : 'up',
      circuits: listed.map(describe),
      ...(all.length > listed.length && { omitted: all.length - listed.length }),
      ...(unknown.length > 0 && { unknown: unknown.slice(0, MAX_LISTED).map(clip) }),
    };
    return { [key]: health } as Record<K, CircuitHealth>;
  }
}

/** Follows the outage, and not its breaks, which can be shorter than the time between two checks. */
function isDown(circuit: OriginCircuit): boolean {
  const { phase, rules, isDryRun, outage, retryAfter, now } = circuit.status();
  if (phase.state === 'isolated') return true;
  if (phase.state === 'closed' || isDryRun) return false;

  const isLasting = phase.failedProbes > 0 && (outage?.age ?? 0) >= BRIEF;
  if (phase.state === 'half-open') return isLasting && retryAfter > 0;
  // An instance out of rotation gets no traffic to probe with, so it must come up by itself.
  if (isLasting) return now < phase.until + BRIEF;
  const mayBeBlip = rules.tunesBreaks && phase.reason !== 'manual';
  return retryAfter > (mayBeBlip ? BRIEF : 0);
}

function describe(circuit: OriginCircuit): ListedCircuit {
  const { name, state, retryAfter, reason, limit } = circuit.snapshot();
  return overlay<ListedCircuit>(undefined, { name: clip(name), state, retryAfter, reason, limit });
}
