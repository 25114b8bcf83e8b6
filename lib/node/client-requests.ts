// Every request of `node:http` and `node:https` stores its agent, and then asks that for a socket. Stepping in
// there reaches any agent, and code that took `http.request` earlier, and leaves the modules' exports to others.
import type * as Http from 'node:http';
import type { ClientRequest, ClientRequestArgs } from 'node:http';
import { createRequire } from 'node:module';
import { nextTick as ownNextTick } from 'node:process';
import type { Admission } from '../call/guarded-call';
import { field } from '../support/values';
import type { Guard } from './guard';
import { observeRequest, RequestParts } from './observe-request';

/** To import it is to load Node's undici, ahead of the app's own. */
const http = createRequire(process.execPath)('node:http') as typeof Http;
/** Fake timers replace the process's. */
const nextTick = ownNextTick;
const PLAIN_PROPERTY = { writable: true, enumerable: true, configurable: true };

type AddRequest = (request: NodeRequest, options: ClientRequestArgs) => void;
type AnyAgent = { addRequest: AddRequest } & Record<PropertyKey, unknown>;

interface NodeRequest extends ClientRequest {
  agent: AnyAgent | undefined;
  /** How an agent ends a request for which it has no socket. */
  onSocket(socket: unknown, error?: unknown): void;
}

/** Guards requests until the returned function is called. */
export function guardClientRequests(guard: Guard): () => void {
  const { prototype } = http.ClientRequest;
  const get = (agent: AnyAgent, key: PropertyKey): unknown =>
    key === 'addRequest' ? guardedAdd(guard, agent) : agent[key];
  Object.defineProperty(prototype, 'agent', {
    configurable: true,
    set(this: NodeRequest, agent: AnyAgent | undefined) {
      const value = agent && new Proxy(agent, { get });
      Object.defineProperty(this, 'agent', { value, ...PLAIN_PROPERTY });
    },
  });
  return () => Reflect.deleteProperty(prototype, 'agent');
}

function guardedAdd(guard: Guard, agent: AnyAgent): AddRequest {
  return (request, options) => {
    request.agent = agent;
    const href = hrefOf(request, options);
    const name = !options.socketPath && !request.destroyed && guard.circuitOf(href, request.method);
    // Proxy agents otherwise look for `node:https` in the call stack, and would not find it.
    (options as { secureEndpoint?: boolean }).secureEndpoint ??= request.protocol === 'https:';
    if (!name) return agent.addRequest(request, options);

    let isPlaced = false;
    const send = (): void => {
      agent.addRequest(request, options);
      isPlaced = true;
    };
    const stop = (error?: unknown): void => {
      if (!isPlaced) request.onSocket(undefined, error);
      isPlaced = true;
    };
    const call = observeRequest(request, stop);
    const start = (): Admission => {
      const data = { request: href, options: new RequestParts(request, options) };
      return call.start(guard.admit({ name, data }, options.timeout || undefined), send, stop);
    };
    // By the next tick the caller has set its headers, and written its body.
    const isNodes = agent.addRequest === field(http.Agent.prototype, 'addRequest');
    if (isNodes) nextTick(() => request.destroyed || start());
    // An agent with a method of its own may rewrite the request, so it cannot be kept waiting, even for a probe.
    else if ('then' in start()) {
      call.withdraw();
      send();
    }
  };
}

/** A request to a plain proxy has its whole URL as its path. */
function hrefOf({ protocol, host, path }: ClientRequest, { port }: ClientRequestArgs): string {
  if (/^https?:/.test(path)) return path;
  const authority = host.includes(':') && !host.startsWith('[') ? `[${host}]` : host;
  return `${protocol}//${authority}:${port ?? ''}${path.startsWith('/') ? path : '/'}`;
}
