import { FAULTS } from './faults.mjs';
import { FURTHER_KINDS, KINDS, NO_TIMEOUT_KINDS } from './incidents.mjs';
import { API_CANDIDATES, API_PEERS, CANDIDATES, NO_TIMEOUT_PEERS, PEERS } from './peers.mjs';
import { OUR_CLIENT, OURS } from './set-ups.mjs';

const OF_ONE_STREAM = { ours: OURS, peers: PEERS, candidates: CANDIDATES };

/**
 * The kinds that are totalled together, and who meets them. `targets` holds the most that a measure
 * of ours may be of the best peer's.
 */
export const GROUPS = [
  {
    name: 'twelve',
    title: 'The twelve kinds',
    kinds: KINDS,
    ...OF_ONE_STREAM,
    targets: { cost: 0.62, lost: 0.45 },
  },
  {
    name: 'no-timeout',
    title: 'With no timeout',
    kinds: NO_TIMEOUT_KINDS,
    ...OF_ONE_STREAM,
    peers: NO_TIMEOUT_PEERS,
    targets: { cost: 0.9 },
  },
  {
    name: 'parts',
    title: 'Parts of an API',
    kinds: FAULTS,
    ours: OUR_CLIENT,
    peers: API_PEERS,
    candidates: API_CANDIDATES,
    targets: { cost: 0.75, healthy: 1 / 3 },
  },
  {
    name: 'further',
    title: 'Further kinds',
    kinds: FURTHER_KINDS,
    ...OF_ONE_STREAM,
    onRequest: true,
  },
];
