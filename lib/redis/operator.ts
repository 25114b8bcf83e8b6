import { OPEN_REASONS, type OpenReason } from '../policy/policy-status';
import { canonicalName } from '../registry/circuit-breaker-registry';
import { Connection } from './connection';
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

/** Reads and steers a fleet without joining it. */
export class Operator extends Connection {
  /** The circuits in trouble, by name. Records that cannot be read go to `skipped`. */
  async list(skipped: (error: Error, name: string) => void): Promise<FleetEntry[]> {
    await this.open();
    const [, texts] = await this.readAll();
    return [...texts.keys()].sort().flatMap((name) => {
      const record = parseRecord(texts.get(name) ?? '');
      if (record instanceof Error) skipped(record, name);
      return record instanceof Error ? [] : (entryOf(name, record, this.clock.now()) ?? []);
    });
  }

  /** Gives a command. Resolves, once Redis has it, to whether there was a record. */
  async give(name: string, state: Command['state']): Promise<boolean> {
    await this.open();
    // As in a registry, what is stored keeps its name, however that is written.
    const names = [...new Set([canonicalName(name), name])];
    const [, stored] = await this.read(names);
    const command = { type: 'command', id: crypto.randomUUID(), state, at: 0, after: 0 } as const;
    for (const [index, before] of stored.entries()) {
      if (index > 0 && !before) continue;
      const unreadable = parseRecord(before) instanceof Error ? before : '';
      const record = parseRecord((await this.operate(names[index], command, unreadable)).record);
      if (record instanceof Error) throw record;
    }
    return stored.some(Boolean);
  }
}

function entryOf(name: string, { command, outage }: FleetRecord, now: number): FleetEntry | null {
  const { state, at = 0 } = command ?? {};
  if (state === 'isolated') return { name, state, since: at, reason: 'manual' };
  if (!outage || outage.lapsesAt <= now) return null;
  const { since, breakEndsAt, lastHandled } = outage;
  const reason = OPEN_REASONS.find((it) => it === outage.reason) ?? 'failures';
  const retryAfter = Math.max(0, breakEndsAt - now);
  return { name, state: 'open', since, retryAfter, reason, ...(lastHandled && { lastHandled }) };
}
