// A scenario's calls: each has the second `at` which it is made, the `name` of a route or method, an
// `id`, and the milliseconds within which its success is `timely`.
import { Draw } from '../bench/protection/draw.mjs';

const TIMELY = 2000;

function arrivals(gap, name, { rate, from = 0, to, ids = 1000, timely = TIMELY, seed = 1 }) {
  const draw = new Draw(seed);
  const calls = [];
  for (let at = from + gap(draw, rate); at < to; at += gap(draw, rate)) {
    calls.push({ at, name, id: Math.floor(draw.uniform(0, ids)), timely });
  }
  return calls;
}

/** Calls at `rate` a second, `from` one second `to` another, each independent of the others. */
export const random = (...args) => arrivals((draw, rate) => draw.exponential(1 / rate), ...args);

/** The same, evenly spaced. */
export const steady = (...args) => arrivals((_draw, rate) => 1 / rate, ...args);
