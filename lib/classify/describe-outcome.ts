import { findCause, isObject } from '../errors/find-cause';
import type { Outcome } from './outcome';
import { responseStatus } from './status-of';

/** The longest description. */
export const MAX_DESCRIPTION = 200;

/** How much of a message is read. It bounds the work, and the text that the result keeps alive. */
const MAX_READ = 2000;

/** A URL to its closing quote, spaces included; a URL to the next space; a query or path by itself. */
const URLS =
  /(?<=")(?:[a-z][\w+.-]{0,30}:\/)?\/(?:\\.|[^"\\])*|[a-z][\w+.-]{0,30}:\/\/\S*|(?<!\w)\/[^\s?]{0,200}\?\S+|\?[^\s=?]*=\S*/gi;

/** Text without these has no URL and is one line. Most messages are such. */
const SUSPECT = /[^ -~]|[/?]/;

/** One line about a failure that is safe to keep and to log: URLs are cut down to their origin. */
export function describeOutcome(outcome: Outcome): string {
  const text = summarize(outcome).slice(0, MAX_READ);
  if (text.length <= MAX_DESCRIPTION && !SUSPECT.test(text)) return text;
  return text
    .replace(URLS, (url, at: number) => (at + url.length < MAX_READ ? originOf(url) : '<url>'))
    .replace(/[\p{Cc}\u2028\u2029]+/gu, ' ')
    .slice(0, MAX_DESCRIPTION);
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
