// The peers' tunings: those that `--tune` tries, and the few that every run replays.
import {
  backoff,
  cockatiel,
  cockatielByRoute,
  DEFAULT_OPOSSUM,
  fixed,
  inWindow,
  ofLast,
  opossum,
  streak,
} from './set-ups.mjs';

/** Calls `setUp` with every combination of the lists' values. */
const grid = (setUp, ...lists) =>
  lists
    .reduce((rows, list) => rows.flatMap((row) => list.map((value) => [...row, value])), [[]])
    .map((row) => setUp(...row));

export const CANDIDATES = [
  ...grid(cockatiel, [3, 5, 8].map(streak), [1, 2, 4].map(fixed), [3, 5, 10, 25]),
  ...grid(cockatiel, [5, 8, 12].map(streak), [fixed(0.5)], [5, 25]),
  ...grid(cockatiel, [12, 20].map(streak), [fixed(1)], [5, 25]),
  ...grid(cockatiel, [2, 3, 5].map(streak), [2, 4].map(fixed), [1, 2]),
  ...grid(cockatiel, [streak(2)], [2, 4].map(fixed), [3]),
  ...grid(cockatiel, [ofLast(5, 6), ofLast(9, 10)], [fixed(2)], [5, 25]),
  ...grid(cockatiel, [streak(5)], [backoff(1, 4), backoff(2, 10)], [5, 25]),
  ...grid(opossum, [60, 80], [2, 5], [2], [5, 10]),
];

export const API_CANDIDATES = [
  ...grid(cockatiel, [3, 5, 10].map(streak), [1, 4].map(fixed), [5, 20]),
  ...grid(cockatielByRoute, [2, 3, 5].map(streak), [2, 4, 8].map(fixed), [2, 4], [1, 3]),
  ...grid(cockatielByRoute, [streak(3)], [4, 6].map(fixed), [3], [1, 2, 3]),
];

/** Near the best both with timeouts and without. The chart shows it. */
export const TUNED_COCKATIEL = cockatiel(streak(5), fixed(2), 5);

/** As their READMEs have them, and then the best of the candidates. */
export const PEERS = [
  DEFAULT_OPOSSUM,
  cockatiel(streak(5), fixed(10)),
  cockatiel(inWindow(20, 30), fixed(10)),
  opossum(60, 5, 2, 5),
  cockatiel(streak(8), fixed(1), 5),
  cockatiel(streak(5), fixed(0.5), 25),
  TUNED_COCKATIEL,
];

/** Where no call is slow by nature, a much shorter timeout pays. */
export const NO_TIMEOUT_PEERS = [...PEERS, cockatiel(streak(2), fixed(2), 2)];

/** The best of the candidates for the origin, and for each route. */
export const API_PEERS = [
  cockatiel(streak(5), fixed(1), 20),
  cockatielByRoute(streak(3), fixed(4), 2, 3),
];
