import { brand } from './brand';

/** Options were rejected, and nothing was changed. */
export class CircuitOptionsError extends RangeError {
  static {
    brand(this, 'CircuitOptionsError');
  }

  /** Every problem found, each naming the option, the value given and what is allowed. */
  readonly problems: string[];

  constructor(problems: string[]) {
    super(['Invalid circuit options:', ...problems].join('\n- '));
    this.problems = problems;
  }
}
