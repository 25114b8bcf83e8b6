// Every request of `node:http` and `node:https` stores its agent, and then asks that for a socket. Stepping in
// there reaches any agent, and code that took `http.request` earlier, and leaves the modules' exports to others.
import type * as Http from 'node:http';
import type { ClientRequest, ClientRequestArgs } from 'node:http';
import { createRequire } from 'node:module';
import { nextTick as ownNextTick } from 'node:process';
import type { Guard } from './guard';
import { observeRequest, RequestParts } from './observe-request';
import { WireCall } from './wire-call';

/** To import it is to load Node's undici, ahead of the app's own. */
const http = createRequire(process.execPath)('node:http') as typeof Http;
/** Fake timers replace the process's. */
const nextTick = ownNextTick;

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
  const standIn: ProxyHandler<AnyAgent> = {
    get(agent, key) {
      if (key !== 'addRequest') return agent[key];
      return (request: NodeRequest, options: ClientRequestArgs) => {
        request.agent = agent;
        addRequest(guard, agent, request, options);
      };
    },
  };
  Object.defineProperty(prototype, 'agent', {
    configurable: true,
    set(this: NodeRequest, agent: AnyAgent | undefined) {
      const value = agent && new Proxy(agent, standIn);
      Object.defineProperty(this, 'agent', {
        value,
        writable: true,
        enumerable: true,
        configurable: true,
      });
    },
  });
  return () => Reflect.deleteProperty(prototype, 'agent');
}

function addRequest(
  guard: Guard,
  agent: AnyAgent,
  request: NodeRequest,
  options: ClientRequestArgs,
): void {
  const href = hrefOf(request, options);
  const isLeftAlone = !!options.socketPath || request.destroyed;
  const name = isLeftAlone ? undefined : guard.circuitOf(href, request.method);
  // Proxy agents otherwise look for `node:https` in the call stack, and would not find it.
  (options as { secureEndpoint?: boolean }).secureEndpoint ??= request.protocol === 'https:';
  let isPlaced = false;
  const send = (): void => {
    agent.addRequest(request, options);
    isPlaced = true;
  };
  if (!name) {
    send();
    return;
  }

  const call = new WireCall();
  const stop = (error?: unknown): void => {
    if (!isPlaced) request.onSocket(undefined, error);
    isPlaced = true;
  };
  observeRequest(request, call, stop);
  const admit = (): ReturnType<Guard['admit']> =>
    guard.admit(
      { name, data: { request: href, options: new RequestParts(request, options) } },
      options.timeout || undefined,
    );

  if (agent.addRequest === (http.Agent.prototype as unknown as AnyAgent).addRequest) {
    // By then the caller has set its headers, and written its body.
    nextTick(() => {
      if (!request.destroyed) call.start(admit(), send, stop);
    });
    return;
  }
  // An agent with a method of its own may rewrite the request, so it cannot be kept waiting, even for a probe.
  const admission = admit();
  call.start(admission, send, stop);
  if ('then' in admission) {
    call.withdraw();
    send();
  }
}

/** A request to a plain proxy has its whole URL as its path. */
function hrefOf({ protocol, host, path }: ClientRequest, { port }: ClientRequestArgs): string {
  if (/^https?:/.test(path)) return path;
  const authority = host.includes(':') && !host.startsWith('[') ? `[${host}]` : host;
  return `${protocol}//${authority}:${port ?? ''}${path.startsWith('/') ? path : '/'}`;
}
