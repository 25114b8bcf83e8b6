import { ValueType } from '@opentelemetry/api';
import type { Attributes, BatchObservableCallback, Meter, Observable } from '@opentelemetry/api';
import { sharedByBuilds } from '../support/shared-by-builds';
import { Ledger, STATES, type Account, type Reading } from './ledger';

const ledgers = sharedByBuilds('otel.ledgers', () => new WeakMap<Meter, Ledger>());

/**
 * The one ledger of a meter, since two that reported the same series would overwrite each other. It is
 * read for as long as the meter lives: an SDK goes on exporting the last value of a gauge that has stopped.
 */
export function ledgerOf(meter: Meter): Ledger {
  let ledger = ledgers.get(meter);
  if (!ledger) {
    ledgers.set(meter, (ledger = new Ledger()));
    observeInstruments(meter, ledger);
  }
  return ledger;
}

interface Instrument {
  readonly description: string;
  /** What a counter counts. Gauges have no unit but time's: for "1", some exporters add `_ratio` to the name. */
  readonly unit?: `{${string}}` | 'ms';
  readonly valueType?: ValueType;
  readonly read: (circuits: Reading[], account: Account) => Series[];
}

/** A value, and the attributes that set it apart from the account's others. */
type Series = [value: number, attributes?: Attributes];
type Value = (it: Reading) => number;

const sum = (all: Reading[], value: Value): number => all.reduce((n, it) => n + value(it), 0);

const by = (attribute: string, counts: Record<string, number>): Series[] =>
  Object.entries(counts).map(([key, count]) => [count, { [attribute]: key }]);

const total = (description: string, value: Value): Instrument => ({
  description,
  read: (all) => [[sum(all, value)]],
});

const longest = (description: string, ms: Value): Instrument => ({
  description,
  unit: 'ms',
  valueType: ValueType.DOUBLE,
  read: (all) => [[all.reduce((most, it) => Math.max(most, ms(it)), 0)]],
});

const INSTRUMENTS: Record<string, Instrument> = {
  state: {
    description: 'Is 1 for the state that the circuit is in, and 0 for the others.',
    read: (all) =>
      STATES.map((state) => [sum(all, (it) => +(it.phase.state === state)), { state }]),
  },
  calls: {
    description: 'Calls, by how the circuit counted them.',
    unit: '{call}',
    read: (_, { calls }) => by('outcome', calls),
  },
  transitions: {
    description: 'Changes of state, by the new state.',
    unit: '{transition}',
    read: (_, { transitions }) => by('state', transitions),
  },
  failure_rate: {
    description: 'The share of the calls in the sampling window that failed, from 0 to 1.',
    valueType: ValueType.DOUBLE,
    read: (all) => [
      [sum(all, (it) => it.window.failures) / (sum(all, (it) => it.window.calls) || 1)],
    ],
  },
  openings: {
    description: 'Openings and isolations, by their reason.',
    unit: '{opening}',
    read: (_, { openings }) => by('reason', openings),
  },
  limit: total(
    'The calls that may be in flight while the circuit caps them, and otherwise 0.',
    (it) => it.limit ?? 0,
  ),
  parts: total('The parts whose calls are stopped or limited.', (it) => it.parts),
  part_openings: {
    description: 'How often the calls of a part were stopped.',
    unit: '{opening}',
    read: (_, { partOpenings }) => [[partOpenings]],
  },
  in_flight: total('The calls that are waiting for an answer.', (it) => it.inFlight),
  oldest_call: longest('How long the oldest call has waited.', (it) => it.oldestCall),
  usual_latency: longest('How long a typical success takes.', (it) => it.usualLatency),
  patience: longest('How long a call may go unanswered.', (it) => it.patience),
};

/** Makes the instruments, and fills them at each collection. */
function observeInstruments(meter: Meter, ledger: Ledger): void {
  const made = new Map<Observable, Instrument['read']>();
  for (const [name, { read, ...about }] of Object.entries(INSTRUMENTS)) {
    const make = about.unit?.startsWith('{') ? 'createObservableCounter' : 'createObservableGauge';
    made.set(meter[make](`circuit_breaker.${name}`, { valueType: ValueType.INT, ...about }), read);
  }
  const collect: BatchObservableCallback = (result) => {
    for (const [account, readings] of ledger.read()) {
      for (const [observable, read] of made) {
        for (const [value, attributes] of read(readings, account))
          result.observe(observable, value, { ...account.attributes, ...attributes });
      }
    }
  };
  meter.addBatchObservableCallback(collect, [...made.keys()]);
}
