import { ValueType, type BatchObservableCallback, type Meter } from '@opentelemetry/api';
import type { Ledger } from './ledger';

/** Makes the instruments, and fills them at each collection. Returns the function that ends that. */
export function observeInstruments(meter: Meter, ledger: Ledger): () => void {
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
      result.observe(failureRate, window.calls && window.failures / window.calls, { circuit });
    }
  };

  const instruments = [states, calls, transitions, failureRate];
  meter.addBatchObservableCallback(collect, instruments);
  return () => {
    meter.removeBatchObservableCallback(collect, instruments);
  };
}
