import { findCause, isObject } from '../errors/find-cause';
import type { Outcome } from './outcome';
import { responseStatus } from './status-of';

/** The longest description. */
export const MAX_DESCRIPTION = 200;

/** How much of a message is read. It bounds the work. */
const MAX_READ = 2000;

const SCHEME = String.raw`[a-z][\w+.-]{0,30}:\/\/`;
const URLS = new RegExp(
  [
    // In quotes a URL may hold spaces, and may be relative.
    String.raw`(?<=")(?:${SCHEME}|\/)(?:\\.|[^"\\])*`,
    String.raw`(?<=')${SCHEME}[^']*`,
    String.raw`(?:${SCHEME}|(?<!\w)\/\/\b)\S*`,
    // A path with a query, or a query by itself.
    String.raw`(?<!\w)\/[^\s?]{0,200}\?\S+|\?[^\s=?]*=\S*`,
  ].join('|'),
  'gi',
);

/** Text without these has no URL and is one line. Most messages are such. */
const SUSPECT = /[^ -~]|[/?]/;

/** One line about a failure that is safe to keep and to log: URLs are cut down to their origin. */
export function describeOutcome(outcome: Outcome): string {
  const text = summarize(outcome).slice(0, MAX_READ);
  if (text.length <= MAX_DESCRIPTION && !SUSPECT.test(text)) return text;
  const safe = text
    .replace(URLS, (url, at: number) => (at + url.length < MAX_READ ? originOf(url) : '<url>'))
    .replace(/[\p{Cc}\u2028\u2029]+/gu, ' ')
    .slice(0, MAX_DESCRIPTION);
  // A slice keeps the whole message alive. Trimming a joined string makes a copy.
  return `${safe} `.trimEnd();
}

function summarize(outcome: Outcome): string {
  try {
    if (outcome.type === 'error') return summarizeError(outcome.error);
    const status = responseStatus(outcome.result);
    return status === undefined ? 'A result judged a failure' : `HTTP ${status}`;
  } catch {
    return 'An unreadable error';
  }
}

function summarizeError(error: unknown): string {
  if (!isObject(error)) return `Thrown: ${String(error)}`;
  const code = findCause(error, (link) => typeof link.code === 'string')?.code;
  const { name = 'Error', message = '' } = error;
  return `${String(name)}: ${String(message)}${typeof code === 'string' ? ` (${code})` : ''}`;
}

function originOf(text: string): string {
  if (!URL.canParse(text)) return '<url>';
  const { protocol, host } = new URL(text);
  return `${protocol}//${host}`;
}
