// A client's `native` can be the global `fetch`, or lie under a wrapper that is. Then what a client
// sends to the global comes back to the library, and must be neither sent round again nor counted twice.
import { attempt } from '../support/reject-later';
import { newAsyncScope, type Scope } from '../support/scope';
import { sharedByBuilds } from '../support/shared-by-builds';
import type { Transport } from './http-types';
import { hrefOf, httpOrigin, type Outgoing, type Target } from './request-parts';

/** A request that a client has given to a transport, and that has no response yet. */
export interface Handover {
  readonly target: Target;
  /** The client's transport, or else the global `fetch`. */
  readonly transport: Transport;
  readonly registry: object;
  /** The handover through which the request reached this client. */
  readonly outer?: Handover;
  isOver?: boolean;
}

/** Both builds have the same, so that a request is followed from one into the other. */
interface Shared {
  /** The global `fetch` from before the library was loaded, under which no `native` can lie. */
  readonly original: Transport;
  readonly natives: WeakSet<Transport>;
  /** Transports that pass a request on to the global `fetch` before they return, if at all. */
  readonly forwarders: WeakSet<Transport>;
  isNativeInUse?: boolean;
  /** The handover whose transport is being called. */
  current?: Handover;
  /** Carries `current` through a wrapper that awaits before it passes the request on, as msw does. */
  storage?: Scope<Handover>;
}

const shared = sharedByBuilds<Shared>('handovers', () => ({
  original: globalThis.fetch,
  natives: new WeakSet(),
  forwarders: new WeakSet(),
}));

/** Says of a transport that it calls the global `fetch` at once or never, so that it needs no storage. */
export function callsGlobalAtOnce(transport: Transport): void {
  shared.forwarders.add(transport);
}

/** Declares a guard that, like a `native`, calls `next` at once or never. It needs no storage unless `next` does. */
export function passesOnAtOnce(wrapper: Transport, next: Transport): void {
  shared.isNativeInUse = true;
  if (next === shared.original || shared.natives.has(next)) shared.natives.add(wrapper);
}

/** Calls `send` so that a `native` which the request reaches knows where it came from. */
export function handOver(it: Handover, send: Transport, init?: RequestInit): Promise<Response> {
  const { target } = it;
  const before = shared.current;
  shared.current = it;
  try {
    // The storage slows down every promise of the process, so it waits until there may be a wrapper.
    const isFollowed = mayBeWrapped(send) && httpOrigin(hrefOf(target)) !== undefined;
    const storage = isFollowed && (shared.storage ??= newAsyncScope());
    if (!storage) return send(target, init);
    const sending = Promise.resolve(storage.run(it, () => send(target, init)));
    return sending.finally(() => (it.isOver = true));
  } finally {
    shared.current = before;
  }
}

function mayBeWrapped(send: Transport): boolean {
  if (!shared.isNativeInUse || [send, globalThis.fetch].includes(shared.original)) return false;
  return !shared.natives.has(shared.forwarders.has(send) ? globalThis.fetch : send);
}

/** Makes a call of `native`. One that `isCounted` has come from a client of the same registry. */
type Guard = (request: Outgoing, send: Transport, isCounted: boolean) => Promise<Response>;

/** A client's `native` function, which knows whether it has replaced the global `fetch`. */
export class NativeFetch {
  readonly fetch: Transport;
  readonly #replaced = globalThis.fetch;
  /** Whether the global `fetch` is this one, or leads to it. */
  #isInstalled = false;

  constructor(own: Transport | undefined, registry: object, guard: Guard) {
    this.fetch = (target, init) => {
      shared.isNativeInUse = true;
      const transport = own ?? globalThis.fetch;
      const outer = handoverOf(target);
      let hasComeBack = false;
      let isCounted = false;
      for (let it = outer; it; it = it.outer) {
        hasComeBack ||= it.transport === transport;
        isCounted ||= it.registry === registry;
      }
      this.#noticeGlobal(hasComeBack && !own);
      const next = hasComeBack || (this.#isInstalled && !own) ? this.#replaced : transport;
      const handover = { target, transport, registry, outer };
      const send: Transport = (_, sent) => handOver(handover, next, sent);
      return attempt(() => guard({ request: target, options: init }, send, isCounted));
    };
    shared.natives.add(this.fetch);
  }

  /** Whether it may still be given out. If the global has changed, it would replace another function. */
  get isCurrent(): boolean {
    return globalThis.fetch === this.fetch || globalThis.fetch === this.#replaced;
  }

  /** The function, for a caller that may be about to make it the global one. */
  giveOut(): Transport {
    shared.isNativeInUse = true;
    this.#noticeGlobal(false);
    void Promise.resolve(false).then(this.#noticeGlobal);
    return this.fetch;
  }

  readonly #noticeGlobal = (leadsHere: boolean): void => {
    if (leadsHere || globalThis.fetch === this.fetch) this.#isInstalled = true;
    else if (globalThis.fetch === this.#replaced) this.#isInstalled = false;
  };
}

/** The handover that a request arrives through. What a wrapper asks of another origin is a call of its own. */
export function handoverOf(target: Target): Handover | undefined {
  const handover = shared.current ?? shared.storage?.getStore();
  if (!handover || handover.isOver) return undefined;
  const isSame = httpOrigin(hrefOf(handover.target)) === httpOrigin(hrefOf(target));
  return isSame ? handover : undefined;
}
