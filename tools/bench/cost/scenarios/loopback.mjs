import { dependency } from '../dependency.mjs';
import { http } from './http-contenders.mjs';

function countedFetch(input, init) {
  dependency.reached++;
  return dependency.down ? Promise.reject(new TypeError('fetch failed')) : fetch(input, init);
}

/** The contenders for real requests to `url`. `control` is ofetch again, to show the noise. */
export function contendersAt(url) {
  const contenders = http({ url: () => url, config: { retry: 0 }, fetch: countedFetch });
  return { ...contenders, control: contenders.bare };
}

/** The loads that the loopback server is put under. */
export const loopback = [
  { name: 'loopback, 1 in flight' },
  { name: 'loopback, 32 in flight', inFlight: 32 },
];
