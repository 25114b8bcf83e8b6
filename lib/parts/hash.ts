/** Adds one number to a hash, as FNV-1a does. */
export function mix(hash: number, value: number): number {
  return Math.imul(hash ^ value, 0x01000193);
}

/** Hashes text onto `seed`. Of text that is longer than `limit`, it takes the length and the two ends. */
export function hashOf(text: string, seed: number, limit = 256): number {
  const { length } = text;
  const head = length > limit ? limit >> 1 : length;
  let hash = mix(mix(0x811c9dc5, seed), length);
  for (let at = 0; at < head; at++) hash = mix(hash, text.charCodeAt(at));
  for (let at = Math.max(head, length - head); at < length; at++) {
    hash = mix(hash, text.charCodeAt(at));
  }
  return hash ^ (hash >>> 15);
}
