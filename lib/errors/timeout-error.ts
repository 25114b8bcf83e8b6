import { brand } from './brand';

/** A call ran past its `timeout` or `slowCallDuration`. Named and coded like the platform's own. */
export class TimeoutError extends Error {
  static {
    brand(this, 'TimeoutError');
  }

  /** Always 23, as `DOMException.TIMEOUT_ERR`. */
  readonly code = 23;

  constructor(message = 'The operation was aborted due to timeout') {
    super(message);
  }
}
