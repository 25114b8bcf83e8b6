import type { ServerResponse } from 'node:http';
import { BadGatewayException, Catch, Dependencies, GatewayTimeoutException } from '@nestjs/common';
import { HttpException, Logger, ServiceUnavailableException } from '@nestjs/common';
import type { ArgumentsHost, ExceptionFilter } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { describeOutcome } from '../classify/describe-outcome';
import { endingOf, recognise } from '../classify/recognise';
import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { findCause } from '../errors/find-cause';
import { quote } from '../node/shown-text';
import { isObject } from '../support/values';

/** Express extends Node's response. Fastify wraps it as `raw`, but gives middleware the bare one. */
type PlatformResponse = ServerResponse & { raw?: ServerResponse };

/** Where Express and Fastify keep the pattern of the route that matched. Middleware may have none. */
interface PlatformRequest {
  readonly method?: string;
  readonly route?: { readonly path?: string };
  readonly routeOptions?: { readonly url?: string };
}

/** What Node's `fetch` says when it gets no response, and when a body is cut short. */
const TRANSPORT_MESSAGES: unknown[] = ['fetch failed', 'terminated'];

/** Nest picks a filter with `instanceof`. This class claims a refusal whatever an SDK wrapped it in. */
class UpstreamError extends Error {
  static override [Symbol.hasInstance](error: unknown): boolean {
    // An HttpException is the answer that the app chose, whatever its cause.
    if (error instanceof HttpException) return false;
    return BrokenCircuitError.find(error) !== undefined || isUpstreamFailure(error);
  }
}

/**
 * Answers a refusal with 503 and `Retry-After`, a timeout with 504, and any other failed
 * request with 502. No answer names the upstream. `CircuitBreakerModule` installs it unless `filter` is `false`.
 */
export class BrokenCircuitFilter implements ExceptionFilter {
  static {
    Catch(UpstreamError)(this);
    Dependencies(HttpAdapterHost)(this);
  }

  readonly #logger = new Logger('CircuitBreaker');
  readonly #adapterHost: HttpAdapterHost;

  constructor(adapterHost: HttpAdapterHost) {
    this.#adapterHost = adapterHost;
  }

  /** Whether `error` is one that this filter answers, for a catch-all filter that hands those over. */
  handles(error: unknown): boolean {
    return error instanceof UpstreamError;
  }

  /** Answers an HTTP request. In GraphQL and microservices it does nothing, so their own handling runs. */
  catch(error: unknown, host: ArgumentsHost): void {
    if (host.getType() !== 'http') return;
    const refusal = BrokenCircuitError.find(error);
    const answer = refusal ? new ServiceUnavailableException(refusal.message) : answerTo(error);
    if (!refusal) this.#log(error, host);
    const response = host.switchToHttp().getResponse<PlatformResponse>();
    const raw = response.raw ?? response;
    if (raw.headersSent) return void raw.end();
    for (const [name, value] of Object.entries(refusal?.headers ?? {})) raw.setHeader(name, value);
    this.#adapterHost.httpAdapter.reply(response, answer.getResponse(), answer.getStatus());
  }

  /** The real path and the error's text can hold what a user typed, so neither is logged. */
  #log(error: unknown, host: ArgumentsHost): void {
    const { method, route, routeOptions } = host.switchToHttp().getRequest<PlatformRequest>();
    const where = quote(`${method} ${routeOptions?.url ?? route?.path ?? '(no route)'}`);
    this.#logger.error(`${where} failed upstream: ${describeOutcome({ type: 'error', error })}`);
  }
}

function answerTo(error: unknown): HttpException {
  return hasTimeoutError(error) || endingOf(recognise(error)) === 'timeout'
    ? new GatewayTimeoutException('An upstream request timed out')
    : new BadGatewayException('An upstream request failed');
}

/** By shape, because each build and each copy of ofetch has a `FetchError` class of its own. */
function isUpstreamFailure(error: unknown): boolean {
  if (!isObject(error)) return false;
  return (
    (error.name === 'FetchError' && 'request' in error) ||
    (error.name === 'TypeError' && TRANSPORT_MESSAGES.includes(error.message)) ||
    hasTimeoutError(error)
  );
}

function hasTimeoutError(error: unknown): boolean {
  return findCause(error, ({ name }) => name === 'TimeoutError') !== undefined;
}
