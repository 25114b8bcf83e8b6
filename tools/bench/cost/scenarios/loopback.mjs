import { ANSWER, dependency } from '../dependency.mjs';
import { http } from './http-contenders.mjs';

function countedFetch(input, init) {
  dependency.reached++;
  return dependency.down ? Promise.reject(new TypeError('fetch failed')) : fetch(input, init);
}

/** The contenders for calls of ofetch to `url`. `control` is ofetch again, to show the noise. */
function parsed(url) {
  const contenders = http({ url: () => url, config: { retry: 0 }, fetch: countedFetch });
  return { ...contenders, control: contenders.bare };
}

/** Plain `fetch` and `native`, whose responses go to `read`. The peers do not follow a body. */
function native(url, read) {
  const send = async (fetcher, target) => read(await fetcher.native(target));
  const { bare, ours } = http({ url: () => url, fetch: countedFetch, send });
  return { bare, control: bare, ours };
}

/** A body of `count` chunks of `size` bytes, read as a stream. */
function streamed(count, size) {
  async function read({ body }) {
    let bytes = 0;
    for await (const chunk of body) bytes += chunk.length;
    return bytes === count * size ? ANSWER : bytes;
  }
  const contendersAt = (url) => native(`${url}${count}/${size}`, read);
  return { contendersAt, requests: 1, roundCount: 400 };
}

/** The loads that the loopback server is put under. */
export const loopback = [
  { name: 'loopback, 1 in flight', contendersAt: parsed },
  { name: 'loopback, 32 in flight', contendersAt: parsed, inFlight: 32 },
  {
    name: 'loopback, `native` and `json()`',
    contendersAt: (url) => native(url, (response) => response.json()),
    roundCount: 400,
  },
  { name: 'loopback, a streamed body of 1,000 chunks of 100 B', ...streamed(1000, 100) },
  { name: 'loopback, a streamed body of 100 chunks of 64 kB', ...streamed(100, 64_000) },
];
