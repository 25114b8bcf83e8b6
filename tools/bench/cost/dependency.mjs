/** What a call that worked returns. A stub response's body parses to it. */
export const ANSWER = 42;
/** What a fallback returns. */
export const SPARE = 7;
/** What a failing task rejects with. Made once, so that no row times a stack trace of its own. */
export const FAULT = new Error('The dependency is down');

/** The state of the stand-in dependency, and what a scenario is checked against. */
export const dependency = { down: false, reached: 0, noted: 0 };

/** A hook or listener that only counts that it ran. */
export function note() {
  dependency.noted++;
}

/** The function behind a circuit. */
export function task() {
  dependency.reached++;
  return dependency.down ? Promise.reject(FAULT) : Promise.resolve(ANSWER);
}

const headers = new Headers({ 'content-type': 'application/json' });
const text = () => Promise.resolve(`${ANSWER}`);

/**
 * A `fetch` with no network. It answers with the part of a `Response` that ofetch reads, because a
 * real one takes ten times as long to make and read as the differences that are being measured.
 */
export function transport(input) {
  // Any real transport reads the URL, which makes V8 flatten a string that was joined from parts.
  if (/^http/.test(input.url ?? input)) dependency.reached++;
  const status = dependency.down ? 503 : 200;
  return Promise.resolve({ status, ok: status === 200, statusText: '', headers, body: {}, text });
}
