/** A repeatable source of numbers from 0 up to 1: a Weyl sequence through MurmurHash3's finalizer. */
export function seededRandom(seed) {
  let state = mix(seed);
  return () => mix((state = (state + 0x9e3779b9) | 0)) / 2 ** 32;
}

function mix(bits) {
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}
