import { OPEN_REASONS, type OpenReason } from '../policy/policy-status';
import { canonicalName } from '../registry/checked-name';
import { Connection, type FleetAddress } from './connection';
import { parseRecord, type Command, type FleetRecord } from './fleet-record';

/** A circuit that is isolated, or in an outage that several processes have seen. */
export interface FleetEntry {
  name: string;
  state: 'open' | 'isolated';
  /** When that began, in milliseconds since the epoch on Redis's clock. */
  since: number;
  /** Milliseconds left of the break of the latest process to fail. Absent when isolated. */
  retryAfter?: number;
  /** Why calls were stopped: `'manual'` when isolated. */
  reason: OpenReason;
  /** The class, code and status of the latest failure, if there was one. */
  lastHandled?: string;
}

/** The circuits in trouble, by name. Records that cannot be read go to `skipped`. */
export async function listCircuits(
  address: FleetAddress,
  skipped: (error: Error, name: string) => void,
): Promise<FleetEntry[]> {
  const connection = new Connection(address);
  await connection.open();
  const [, texts] = await connection.readAll();
  return [...texts.keys()].sort().flatMap((name) => {
    const record = parseRecord(texts.get(name) ?? '');
    if (!(record instanceof Error))
      return entryOf({ ...record, name }, connection.clock.now()) ?? [];
    skipped(record, name);
    return [];
  });
}

/** Gives a command without joining the fleet. Resolves, once Redis has it, to whether there was a record. */
export async function giveCommand(
  address: FleetAddress,
  name: string,
  state: Command['state'],
): Promise<boolean> {
  const connection = new Connection(address);
  await connection.open();
  // As in a registry, what is stored keeps its name, however that is written.
  const names = [...new Set([canonicalName(name), name])];
  const [, stored] = await connection.read(names);
  const command = { type: 'command', id: crypto.randomUUID(), state, at: 0, after: 0 } as const;
  for (const [index, before] of stored.entries()) {
    if (index > 0 && !before) continue;
    const unreadable = parseRecord(before) instanceof Error ? before : '';
    const record = parseRecord(
      (await connection.operate(names[index], command, unreadable)).record,
    );
    if (record instanceof Error) throw record;
  }
  return stored.some(Boolean);
}

function entryOf({ name, command, outage }: FleetRecord, now: number): FleetEntry | undefined {
  if (command?.state === 'isolated')
    return { name, state: 'isolated', since: command.at, reason: 'manual' };
  if (!outage || outage.lapsesAt <= now) return undefined;
  const { since, breakEndsAt, lastHandled } = outage;
  const reason = OPEN_REASONS.find((it) => it === outage.reason) ?? 'failures';
  const retryAfter = Math.max(0, breakEndsAt - now);
  return { name, state: 'open', since, retryAfter, reason, ...(lastHandled && { lastHandled }) };
}
