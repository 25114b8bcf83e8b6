import { ValueType, type MetricOptions } from '@opentelemetry/api';
import type { Attributes, BatchObservableCallback, Meter, Observable } from '@opentelemetry/api';
import { sharedByBuilds } from '../support/shared-by-builds';
import { Ledger, STATES, type Account, type Reading } from './ledger';

const ledgers = sharedByBuilds('otel.ledgers', () => new WeakMap<Meter, Ledger>());

/**
 * The one ledger of a meter, since two that reported the same series would overwrite each other. It is
 * read for as long as the meter lives: an SDK goes on exporting the last value of a gauge that has stopped.
 */
export function ledgerOf(meter: Meter): Ledger {
  const ledger = ledgers.get(meter) ?? observeInstruments(meter, new Ledger());
  ledgers.set(meter, ledger);
  return ledger;
}

/** Gives values, each with the attributes that set it apart from the account's others. */
type Read = (circuits: Reading[], account: Account) => [value: number, attributes?: Attributes][];
type Value = (it: Reading) => number;
type Instrument = [description: string, read: Read, options?: MetricOptions];

/** Gauges have no unit but time's: for "1", some exporters add `_ratio` to the name. */
const FRACTION = { valueType: ValueType.DOUBLE };
const TIME = { ...FRACTION, unit: 'ms' };

const sum = (all: Reading[], value: Value): number => all.reduce((n, it) => n + value(it), 0);
const total = (about: string, value: Value): Instrument => [about, (all) => [[sum(all, value)]]];

function longest(about: string, key: 'oldestCall' | 'usualLatency' | 'patience'): Instrument {
  return [about, (all) => [[all.reduce((most, it) => Math.max(most, it[key]), 0)]], TIME];
}

/** A counter with a series for each value of an attribute. */
function counter(about: string, key: 'calls' | 'transitions' | 'openings', by: string): Instrument {
  const read: Read = (_, it) => Object.entries(it[key]).map(([value, n]) => [n, { [by]: value }]);
  return [about, read, { unit: `{${key.slice(0, -1)}}` }];
}

const INSTRUMENTS: Record<string, Instrument> = {
  state: [
    'Is 1 for the state that the circuit is in, and 0 for the others.',
    (all) => STATES.map((state) => [sum(all, (it) => +(it.phase.state === state)), { state }]),
  ],
  calls: counter('Calls, by how the circuit counted them.', 'calls', 'outcome'),
  transitions: counter('Changes of state, by the new state.', 'transitions', 'state'),
  failure_rate: [
    'The share of the calls in the sampling window that failed, from 0 to 1.',
    (all) => [[sum(all, (it) => it.window.failures) / (sum(all, (it) => it.window.calls) || 1)]],
    FRACTION,
  ],
  openings: counter('Openings and isolations, by their reason.', 'openings', 'reason'),
  limit: total('The cap on the calls in flight, or 0 while there is none.', (it) => it.limit ?? 0),
  parts: total('The parts whose calls are stopped or limited.', (it) => it.parts),
  part_openings: [
    'How often the calls of a part were stopped.',
    (_, { partOpenings }) => [[partOpenings]],
    { unit: '{opening}' },
  ],
  in_flight: total('The calls that are waiting for an answer.', (it) => it.inFlight),
  oldest_call: longest('How long the oldest call has waited.', 'oldestCall'),
  usual_latency: longest('How long a typical success takes.', 'usualLatency'),
  patience: longest('How long a call may go unanswered.', 'patience'),
};

/** Makes the instruments, and fills them at each collection. */
function observeInstruments(meter: Meter, ledger: Ledger): Ledger {
  const made = new Map<Observable, Read>();
  for (const [name, [description, read, options]] of Object.entries(INSTRUMENTS)) {
    const kind = options?.unit?.startsWith('{') ? 'Counter' : 'Gauge';
    const about = { description, valueType: ValueType.INT, ...options };
    made.set(meter[`createObservable${kind}`](`circuit_breaker.${name}`, about), read);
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
  return ledger;
}
