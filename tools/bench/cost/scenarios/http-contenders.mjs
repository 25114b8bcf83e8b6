import { createFetch } from 'ofetch';
import { library } from '../../library.mjs';
import { transport } from '../dependency.mjs';
import { cockatielBreaker, cockatielTimeout, keyed, opossumBreaker, TIMEOUT } from '../peers.mjs';

/** Names that are reserved never to resolve, should a call ever miss the stub. */
export const ORIGIN = 'https://api.example.invalid';
export const USERS = `${ORIGIN}/users`;
export const usersAt = (host) => `https://host-${host}.example.invalid/users`;

const NEVER = 1e9;

/**
 * The contenders of an HTTP row: ofetch alone, our client, and ofetch inside each peer.
 *
 * - `url(i)` and `options(i)` are a call's arguments, and `config` is the client's.
 * - `send(fetcher, url, options)` makes the call, on ofetch or on our function form of it.
 * - `circuit` and `ownOptions(i)` are what only our client and our calls are given.
 * - `keyOf(url, options)` picks a peer's breaker. With a `baseURL`, its user would parse nothing.
 * - `staysClosed` puts every breaker's limit out of reach.
 * - `timed` adds the peers with a timeout.
 */
export function http({
  url = () => USERS,
  options = () => undefined,
  ownOptions = options,
  config,
  circuit,
  fetch = transport,
  send = (fetcher, target, init) => fetcher(target, init),
  keyOf = config?.baseURL ? () => config.baseURL : (target) => new URL(target).origin,
  staysClosed = false,
  timed = false,
  setUp = {},
} = {}) {
  const threshold = staysClosed ? NEVER : undefined;
  const plainOfetch = () => createFetch({ fetch, defaults: config });
  const peer = (make, run) => () => {
    const ofetch = plainOfetch();
    const request = (target, init) => send(ofetch, target, init);
    const breakerFor = keyed(() => make(request));
    return (i) => {
      const target = url(i);
      const init = options(i);
      return run(breakerFor(keyOf(target, init)), request, target, init);
    };
  };
  const prepared = (contender, breaker) => setUp[contender]?.(breaker) ?? breaker;
  const execute = (policy, request, target, init) => policy.execute(() => request(target, init));
  const fire = (breaker, _request, target, init) => breaker.fire(target, init);

  return {
    bare() {
      const ofetch = plainOfetch();
      return (i) => send(ofetch, url(i), options(i));
    },
    ours() {
      const own = staysClosed ? { threshold } : circuit;
      const client = new library.ResilientFetchClient({ ...config, fetch, circuit: own });
      setUp.ours?.(client);
      const { raw, native } = client;
      const create = (child) => client.create(child).fetch;
      const fetcher = Object.assign(client.fetch, { raw, native, create });
      return (i) => send(fetcher, url(i), ownOptions(i));
    },
    cockatiel: peer(() => prepared('cockatiel', cockatielBreaker({ threshold })), execute),
    opossum: peer(
      (request) =>
        prepared('opossum', opossumBreaker(request, { errorThresholdPercentage: threshold })),
      fire,
    ),
    ...(timed && {
      timedCockatiel: peer(() => cockatielTimeout(), execute),
      timedOpossum: peer((request) => opossumBreaker(request, { timeout: TIMEOUT }), fire),
    }),
  };
}
