import { seededRandom } from '../random.mjs';

/** Repeatable draws from the distributions that the incidents use. */
export class Draw {
  /** From 0 up to 1. */
  unit;

  constructor(seed) {
    this.unit = seededRandom(seed);
  }

  uniform(low, high) {
    return low + (high - low) * this.unit();
  }

  logUniform(low, high) {
    return low * (high / low) ** this.unit();
  }

  exponential(mean) {
    return -mean * Math.log(1 - this.unit());
  }

  logNormal(median, sigma) {
    const normal = Math.sqrt(this.exponential(2)) * Math.cos(2 * Math.PI * this.unit());
    return median * Math.exp(sigma * normal);
  }

  /** One of `values`, by Zipf's law: the second half as often as the first, and so on. */
  byRank(values) {
    // The nth harmonic number is close to log(n + 0.5) - log(0.5615).
    return values[Math.round(this.logUniform(0.5615, values.length + 0.5)) - 1];
  }

  oneOf(values) {
    return values[Math.floor(this.unit() * values.length)];
  }
}
