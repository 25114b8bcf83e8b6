import { ValueType, type BatchObservableCallback, type Meter } from '@opentelemetry/api';
import { VERSION } from '../support/version';
import { Ledger } from './ledger';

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

/** Makes the instruments, and fills them at each collection. */
function observeInstruments(meter: Meter, ledger: Ledger): void {
  // The gauges have no unit: for "1", some exporters add `_ratio` to the name.
  const states = meter.createObservableGauge('circuit_breaker.state', {
    description: 'Is 1 for the state that the circuit is in, and 0 for the others.',
    valueType: ValueType.INT,
  });
  const calls = meter.createObservableCounter('circuit_breaker.calls', {
    description: 'Calls, by how the circuit counted them.',
    unit: '{call}',
    valueType: ValueType.INT,
  });
  const transitions = meter.createObservableCounter('circuit_breaker.transitions', {
    description: 'Changes of state, by the new state.',
    unit: '{transition}',
    valueType: ValueType.INT,
  });
  const failureRate = meter.createObservableGauge('circuit_breaker.failure_rate', {
    description: 'The share of the calls in the sampling window that failed, from 0 to 1.',
  });
  const openings = meter.createObservableCounter('circuit_breaker.openings', {
    description: 'Openings and isolations, by their reason.',
    unit: '{opening}',
    valueType: ValueType.INT,
  });
  const limit = meter.createObservableGauge('circuit_breaker.limit', {
    description: 'The calls that may be in flight while the circuit caps them, and otherwise 0.',
    valueType: ValueType.INT,
  });

  const collect: BatchObservableCallback = (result) => {
    for (const { label: circuit, window, ...reading } of ledger.read()) {
      for (const [state, count] of Object.entries(reading.states)) {
        result.observe(states, count, { circuit, state });
      }
      for (const [outcome, count] of Object.entries(reading.calls)) {
        result.observe(calls, count, { circuit, outcome });
      }
      for (const [state, count] of Object.entries(reading.transitions)) {
        result.observe(transitions, count, { circuit, state });
      }
      for (const [reason, count] of Object.entries(reading.openings)) {
        result.observe(openings, count, { circuit, reason });
      }
      result.observe(limit, reading.limit, { circuit });
      result.observe(failureRate, window.calls && window.failures / window.calls, { circuit });
    }
  };

  const instruments = [states, calls, transitions, failureRate, openings, limit];
  meter.addBatchObservableCallback(collect, instruments);
}
