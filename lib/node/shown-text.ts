const MAX_LENGTH = 200;
/** What JSON leaves as it is, though it can end a line or steer a terminal. */
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** Bounds text that may come from a request, such as a tenant's circuit name. */
export function clip(text: string): string {
  return text.length > MAX_LENGTH ? `${text.slice(0, MAX_LENGTH - 1)}…` : text;
}

/** Such text for a log line: bounded, in quotes, and unable to forge another line. */
export function quote(text: string): string {
  const escaped = (it: string): string => `\\u${it.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(clip(text)).replace(UNPRINTABLE, escaped);
}
