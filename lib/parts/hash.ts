/** Adds one number to a hash. */
export function mix(hash: number, value: number): number {
  const mixed = Math.imul(hash ^ value, 0x9e3779b1);
  return mixed ^ (mixed >>> 15);
}

/** Hashes text onto `seed`. Of text that is longer than `limit`, it takes the length and the two ends. */
export function hashOf(text: string, seed: number, limit = Infinity): number {
  const { length } = text;
  let hash = mix(mix(1, seed), length);
  for (let at = 0; at < length; at++) {
    if (at === limit / 2 && length > limit) at = length - limit / 2;
    hash = mix(hash, text.charCodeAt(at));
  }
  return hash;
}
