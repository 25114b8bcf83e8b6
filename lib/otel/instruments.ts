import { ValueType, type Meter } from '@opentelemetry/api';
import type { CircuitStatus } from '../circuit/circuit-status';
import { VERSION } from '../support/version';
import { Ledger, STATES, type Account } from './ledger';

/** On the global object, so that both builds find the same. */
const LEDGERS = Symbol.for(`ofetch-breaker.otel.ledgers@${VERSION}`);

const shared = globalThis as { [LEDGERS]?: WeakMap<Meter, Ledger> };

/**
 * The one ledger of a meter, since two that reported the same series would overwrite each other. It is
 * read for as long as the meter lives: an SDK goes on exporting the last value of a gauge that has stopped.
 */
export function ledgerOf(meter: Meter): Ledger {
  const ledgers = (shared[LEDGERS] ??= new WeakMap<Meter, Ledger>());
  let ledger = ledgers.get(meter);
  if (!ledger) {
    ledgers.set(meter, (ledger = new Ledger()));
    observeInstruments(meter, ledger);
  }
  return ledger;
}

/** A living circuit at the moment of a collection. */
type Reading = CircuitStatus & { parts: number };

interface Instrument {
  readonly name: string;
  readonly description: string;
  /** What a counter counts. Gauges have no unit but time's: for "1", some exporters add `_ratio` to the name. */
  readonly unit?: `{${string}}` | 'ms';
  readonly isFraction?: true;
  /** The attribute for the keys, if `read` gives a number for each. */
  readonly by?: string;
  read(account: Account, circuits: Reading[]): number | Record<string, number>;
}

const sum = (circuits: Reading[], value: (it: Reading) => number): number =>
  circuits.reduce((total, it) => total + value(it), 0);

const longest = (name: string, description: string, ms: (it: Reading) => number): Instrument => ({
  name,
  description,
  unit: 'ms',
  isFraction: true,
  read: (_, circuits) => circuits.reduce((most, it) => Math.max(most, ms(it)), 0),
});

const INSTRUMENTS: Instrument[] = [
  {
    name: 'state',
    description: 'Is 1 for the state that the circuit is in, and 0 for the others.',
    by: 'state',
    read: (_, circuits) =>
      Object.fromEntries(
        STATES.map((state) => [state, sum(circuits, (it) => +(it.phase.state === state))]),
      ),
  },
  {
    name: 'calls',
    description: 'Calls, by how the circuit counted them.',
    unit: '{call}',
    by: 'outcome',
    read: ({ calls }) => calls,
  },
  {
    name: 'transitions',
    description: 'Changes of state, by the new state.',
    unit: '{transition}',
    by: 'state',
    read: ({ transitions }) => transitions,
  },
  {
    name: 'failure_rate',
    description: 'The share of the calls in the sampling window that failed, from 0 to 1.',
    isFraction: true,
    read: (_, circuits) =>
      sum(circuits, (it) => it.window.failures) / (sum(circuits, (it) => it.window.calls) || 1),
  },
  {
    name: 'openings',
    description: 'Openings and isolations, by their reason.',
    unit: '{opening}',
    by: 'reason',
    read: ({ openings }) => openings,
  },
  {
    name: 'limit',
    description: 'The calls that may be in flight while the circuit caps them, and otherwise 0.',
    read: (_, circuits) => sum(circuits, (it) => it.limit ?? 0),
  },
  {
    name: 'parts',
    description: 'The parts whose calls are stopped or limited.',
    read: (_, circuits) => sum(circuits, (it) => it.parts),
  },
  {
    name: 'part_openings',
    description: 'How often the calls of a part were stopped.',
    unit: '{opening}',
    read: ({ partOpenings }) => partOpenings,
  },
  {
    name: 'in_flight',
    description: 'The calls that are waiting for an answer.',
    read: (_, circuits) => sum(circuits, (it) => it.inFlight),
  },
  longest('oldest_call', 'How long the oldest call has waited.', (it) => it.oldestCall),
  longest('usual_latency', 'How long a typical success takes.', (it) => it.usualLatency),
  longest('patience', 'How long a call may go unanswered.', (it) => it.patience),
];

/** Makes the instruments, and fills them at each collection. */
function observeInstruments(meter: Meter, ledger: Ledger): void {
  const observables = INSTRUMENTS.map(({ name, description, unit, isFraction }) => {
    const options = { description, unit, valueType: isFraction ? ValueType.DOUBLE : ValueType.INT };
    const make = unit?.startsWith('{') ? 'createObservableCounter' : 'createObservableGauge';
    return meter[make](`circuit_breaker.${name}`, options);
  });

  meter.addBatchObservableCallback((result) => {
    for (const [account, circuits] of ledger.read()) {
      const readings = circuits.map((it) =>
        Object.assign(it.status(), { parts: it.gate.parts().length }),
      );
      for (const [index, instrument] of INSTRUMENTS.entries()) {
        const [value, { by = '' }] = [instrument.read(account, readings), instrument];
        if (typeof value === 'number')
          result.observe(observables[index], value, account.attributes);
        else {
          for (const [key, count] of Object.entries(value)) {
            result.observe(observables[index], count, { ...account.attributes, [by]: key });
          }
        }
      }
    }
  }, observables);
}
