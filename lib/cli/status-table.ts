import { quote } from '../node/shown-text';
import type { FleetEntry } from '../redis/operator';

const HEAD = ['NAME', 'STATE', 'SINCE', 'RETRY IN', 'REASON', 'LAST FAILURE'];
/** Text that reads the same with no quotes: printable, with single spaces inside it at most. */
const PLAIN = /^(?!")[^\p{C}\p{Z}]+(?: [^\p{C}\p{Z}]+)*$/u;
/** What a terminal gives two columns. */
const WIDE = /\p{Emoji_Presentation}|\p{sc=Han}|\p{sc=Hiragana}|\p{sc=Katakana}|\p{sc=Hangul}/gu;

/** The entries in aligned columns. What came from Redis stays text: it cannot steer a terminal or forge a row. */
export function statusTable(entries: FleetEntry[]): string {
  if (entries.length === 0) return 'No circuit is isolated or in a fleet-wide outage.';
  const rows = [HEAD, ...entries.map(rowOf)];
  const widths = HEAD.map((_, at) => rows.reduce((n, row) => Math.max(n, widthOf(row[at])), 0));
  const pad = (cell: string, at: number): string => cell + ' '.repeat(widths[at] - widthOf(cell));
  return rows.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}

function rowOf({ name, state, since, retryAfter, reason, lastHandled }: FleetEntry): string[] {
  // `toJSON` gives null for a time that no date can hold.
  const began = (new Date(since).toJSON() as string | null)?.replace(/\.\d+/, '') ?? '-';
  const retryIn = retryAfter === undefined ? '-' : `${(retryAfter / 1000).toFixed(1)} s`;
  const shown = (text = '-'): string => (PLAIN.test(text) ? text : quote(text));
  return [shown(name), state, began, retryIn, reason, shown(lastHandled)];
}

function widthOf(text: string): number {
  return Array.from(text.replace(/\p{M}/gu, '').replace(WIDE, '  ')).length;
}
