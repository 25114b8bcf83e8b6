import {
  ResilientFetchClient,
  type CallCircuitOptions,
  type CircuitBreakerRegistry,
  type HttpCircuitOptions,
} from 'ofetch-breaker';

/** The origin that a stub client calls unless it is told another. Nothing is sent to it. */
export const ORIGIN = 'http://api.test';

/** A client as a caller of a registry's circuits. Its transport answers with the status asked for. */
export function stubClient(registry: CircuitBreakerRegistry, circuit?: HttpCircuitOptions) {
  const client = new ResilientFetchClient({
    registry,
    circuit,
    retry: 0,
    ignoreResponseError: true,
    fetch: async (url, init) =>
      new Response(null, { status: Number(String(url).slice(-3)), headers: init?.headers }),
  });

  /** Resolves to the status, or to the error. The response carries the request's `headers`. */
  return (
    status: number,
    call: { origin?: string; circuit?: CallCircuitOptions; headers?: HeadersInit } = {},
  ) => {
    const { origin = ORIGIN, ...options } = call;
    return client.raw(`${origin}/${status}`, options).then(
      (response) => response.status,
      (error) => error,
    );
  };
}
