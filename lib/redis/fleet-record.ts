import type { Run } from '../policy/trip-rules';
import { alike, BOOLEAN, CIRCUIT_NAME, COUNT, listOf, oneOf, optional } from '../support/rules';
import { problemsWith, shape, type Rule } from '../support/rules';
import { field, unlessThrown } from '../support/values';

/** The version of every value that the fleet stores or publishes. */
export const FORMAT = 1;
/** The longest record or message, and the most records, that a process takes in. */
export const MAX_TEXT = 16_384;
export const MAX_RECORDS = 100_000;
/** How many processes take turns to probe. Any other probes when it finds a turn unused. */
export const MAX_QUEUE = 16;

/** What the fleet knows of one circuit. Times are the Redis server's, in milliseconds since the epoch. */
export interface FleetRecord {
  name: string;
  /** The time of the latest change, which grows with each. */
  revision: number;
  /** Absent while the circuit is isolated. */
  expiresAt?: number;
  command?: Command;
  outage?: Outage;
  ending?: Ending;
}

/** The latest `isolate()` or `close()`. */
export type Command = { id: string; state: 'isolated' | 'closed'; at: number };

/** A spell in which the dependency fails for several processes. Version 1.0.0 writes no optional field. */
export interface Outage {
  since: number;
  failedProbes: number;
  /** When the break of the latest process to fail is over. */
  breakEndsAt: number;
  /** If nobody has probed by then, the outage is forgotten. */
  lapsesAt: number;
  /** When the latest probe went out that has failed, or is still unanswered. */
  probedAt?: number;
  /** Processes in the order of their turns to probe. The last one sent that probe. */
  queue?: string[];
  reason?: string;
  lastHandled?: string;
}

/** How the latest outage ended: a probe passed, or a process that had not failed went on succeeding. */
export type Ending = { at: number; by: 'probe' | 'success' };

/** One process's failures in a row, and whether it has opened by itself. */
export interface Report extends Run {
  /** They have not yet outlasted a blip. */
  brief?: boolean;
  tripped: boolean;
}

/** A place in the order of all changes. The `history` is new whenever Redis has lost its data. */
export type Version = { history: string; changes: number };

/** What is published after each change. */
export type Message = { now: number; version: Version; record: FleetRecord };

const TEXT = CIRCUIT_NAME;
const OUTAGE = shape({
  ...alike(COUNT, 'since', 'failedProbes', 'breakEndsAt', 'lapsesAt'),
  probedAt: optional(COUNT),
  queue: optional(listOf(TEXT)),
  lastHandled: optional(TEXT),
});
const RECORD = shape({
  v: oneOf(FORMAT),
  name: TEXT,
  revision: COUNT,
  expiresAt: optional(COUNT),
  command: optional(shape({ id: TEXT, state: oneOf('isolated', 'closed'), at: COUNT })),
  outage: optional(OUTAGE),
  ending: optional(shape({ at: COUNT, by: oneOf('probe', 'success') })),
});
const PLACE = shape({ history: TEXT, changes: COUNT });
const MESSAGE = shape({ now: COUNT, version: PLACE, record: RECORD });
const REPORT = shape({ streak: COUNT, calls: COUNT, tripped: BOOLEAN });

/** The version of a Redis that holds nothing of the fleet's. */
export const NO_VERSION: Version = { history: '', changes: 0 };

type Parser<Value> = (text: string) => Value | Error;
export const parseRecord = parse.bind(null, RECORD, 'record') as Parser<FleetRecord>;
export const parseMessage = parse.bind(null, MESSAGE, 'message') as Parser<Message>;
export const isReport = (value: unknown): boolean => !problemsWith('', value, REPORT).length;

/** The next change overwrites a version that cannot be read. */
export function parseVersion(text: string): Version {
  const version = parse(PLACE, 'version', text);
  return version instanceof Error ? NO_VERSION : (version as Version);
}

/** The error never quotes the text: nobody knows what wrote it. */
function parse(rule: Rule, kind: string, text: string): unknown {
  if (text.length > MAX_TEXT) return new Error(`Skipped a fleet ${kind} of over ${MAX_TEXT} bytes`);
  const value = unlessThrown((): unknown => JSON.parse(text));
  const format = field(value, 'v');
  if (format === FORMAT && problemsWith('', value, rule).length === 0) return value;
  return typeof format === 'number' && format !== FORMAT
    ? new Error(`Skipped a fleet ${kind} of unknown format version ${format}`)
    : new Error(`Skipped a malformed fleet ${kind}`);
}
