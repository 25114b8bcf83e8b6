import { rejection, rejectLater } from '../support/reject-later';
import { CallGuard } from './call-guard';
import type { ClientConfig } from './client-config';
import { Exchange } from './exchange';
import type { Target } from './request-parts';

/** The standard `fetch` behind a client's circuit and `timeout`. It settles when the headers arrive. */
export function nativeCall(
  { router, transport, defaults }: ClientConfig,
  input: Target,
  init?: RequestInit,
): Promise<Response> {
  const guard = new CallGuard(router);
  let exchange: Exchange;
  try {
    exchange = new Exchange(input, init);
    const leave = guard.enter(input, init, exchange.signal);
    const proceed = (given: Awaited<typeof leave>): Promise<Response> =>
      given === true
        ? settle(exchange.send(transport, defaults.timeout), exchange, guard)
        : rejectLater(given);
    return leave instanceof Promise ? leave.then(proceed) : proceed(leave);
  } catch (error) {
    return rejectLater(error);
  }
}

function settle(
  sending: Promise<Response>,
  exchange: Exchange,
  guard: CallGuard,
): Promise<Response> {
  return sending.then(
    (response) => {
      exchange.finish(response, false);
      guard.noteResponse(response);
      guard.settle();
      return response;
    },
    (error: unknown) => {
      guard.noteError(exchange.fail(error));
      guard.settle();
      return rejection(error);
    },
  );
}
