import { isObject } from '../errors/find-cause';
import { BOOLEAN, COUNT, NAME, oneOf, optional, show, type Rule } from '../support/rules';

/** The version of every value that the fleet stores or publishes. */
export const FORMAT = 1;

/** What the fleet knows of one circuit. Times are the Redis server's, in milliseconds since the epoch. */
export interface FleetRecord {
  name: string;
  /** Grows with every change. */
  revision: number;
  /** Absent while the circuit is isolated. */
  expiresAt?: number;
  command?: Command;
  outage?: Outage;
  ending?: Ending;
}

/** The latest `isolate()` or `close()`. */
export interface Command {
  id: string;
  state: 'isolated' | 'closed';
  at: number;
}

/** A run of fleet-wide breaks. `since` and `failedProbes` together identify the current break. */
export interface Outage {
  since: number;
  failedProbes: number;
  breakEndsAt: number;
  /** If nobody has probed by then, each process probes for itself. */
  lapsesAt: number;
  lease?: { owner: string; endsAt: number };
}

/** How the latest outage ended: a probe passed, or a process that had never failed went on succeeding. */
export interface Ending {
  at: number;
  by: 'probe' | 'success';
}

/** One process's failures in a row, among the calls in its window. */
export interface Report {
  streak: number;
  calls: number;
  tripped: boolean;
}

/** A place in the order of all changes. The `history` is new whenever Redis has lost its data. */
export interface Version {
  history: string;
  changes: number;
}

/** What is published after each change. */
export interface Message {
  now: number;
  version: Version;
  record: FleetRecord;
}

/** Fields that it does not name are allowed, so that a later release may add some. */
function shape(fields: Record<string, Rule>): Rule {
  const rules = Object.entries(fields);
  return [(value) => isObject(value) && rules.every(([key, [accepts]]) => accepts(value[key])), ''];
}

const RECORD = shape({
  v: oneOf(FORMAT),
  name: NAME,
  revision: COUNT,
  expiresAt: optional(COUNT),
  command: optional(shape({ id: NAME, state: oneOf('isolated', 'closed'), at: COUNT })),
  outage: optional(
    shape({
      since: COUNT,
      failedProbes: COUNT,
      breakEndsAt: COUNT,
      lapsesAt: COUNT,
      lease: optional(shape({ owner: NAME, endsAt: COUNT })),
    }),
  ),
  ending: optional(shape({ at: COUNT, by: oneOf('probe', 'success') })),
});
const VERSION = shape({ history: NAME, changes: COUNT });
const MESSAGE = shape({ now: COUNT, version: VERSION, record: RECORD });
const REPORT = shape({ streak: COUNT, calls: COUNT, tripped: BOOLEAN });

/** The version of a Redis that holds nothing of the fleet's. */
export const NO_VERSION: Version = { history: '', changes: 0 };

export const parseRecord = (text: string): FleetRecord | Error =>
  parse(text, RECORD, 'record') as FleetRecord | Error;
export const parseMessage = (text: string): Message | Error =>
  parse(text, MESSAGE, 'message') as Message | Error;
export const isReport = (value: unknown): value is Report => REPORT[0](value);

/** The next change overwrites a version that cannot be read. */
export function parseVersion(text: string | undefined): Version {
  const version = text === undefined ? NO_VERSION : parse(text, VERSION, 'version');
  return version instanceof Error ? NO_VERSION : (version as Version);
}

/** The error never quotes the text: nobody knows what wrote it. */
function parse(text: string, [accepts]: Rule, kind: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    // Reported below.
  }
  const format = isObject(value) ? value.v : undefined;
  if (format === FORMAT && accepts(value)) return value;
  return typeof format === 'number' && format !== FORMAT
    ? new Error(`Skipped a fleet ${kind} of unknown format version ${show(format)}`)
    : new Error(`Skipped a malformed fleet ${kind}`);
}
