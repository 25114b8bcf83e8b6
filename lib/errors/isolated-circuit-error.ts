import { brand } from './brand';
import { BrokenCircuitError } from './broken-circuit-error';

/** A circuit that is held open by hand refused a call. No time ends that, so it has no `retryAfter`. */
export class IsolatedCircuitError extends BrokenCircuitError {
  static {
    brand(this, 'IsolatedCircuitError');
  }

  /** Always `'ERR_CIRCUIT_ISOLATED'`. */
  override readonly code = 'ERR_CIRCUIT_ISOLATED';

  constructor(circuit: string) {
    super(circuit, undefined, 'Circuit breaker is isolated');
  }
}
