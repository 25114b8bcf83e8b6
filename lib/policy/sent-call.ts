/** What a policy may know of a call that was admitted. */
export interface SentCall {
  /** Calls that are alike share a kind, such as one route with one key. 0 where that is not known. */
  readonly kind: number;
  /** When it went out. A busy, healthy circuit times only a sample of its calls. */
  readonly startedAt: number | undefined;
}
