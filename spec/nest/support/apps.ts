import type { INestApplication, LoggerService, ModuleMetadata } from '@nestjs/common';
import { ExpressAdapter } from '@nestjs/platform-express';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { Test } from '@nestjs/testing';
import { defaultRegistry } from 'ofetch-breaker';

const ADAPTERS = { Express: ExpressAdapter, Fastify: FastifyAdapter };

export type Platform = keyof typeof ADAPTERS;
export const PLATFORMS = Object.keys(ADAPTERS) as Platform[];

/** What the apps of the current spec have logged, start-up notices aside. */
export const logged: { level: string; message: unknown; context: unknown }[] = [];

const record =
  (level: string) =>
  (message: unknown, ...rest: unknown[]) => {
    const context = rest.at(-1);
    if (level !== 'log' || context === 'CircuitBreaker') logged.push({ level, message, context });
  };

export const logger: LoggerService = {
  log: record('log'),
  warn: record('warn'),
  error: record('error'),
};

const alive: { close(): unknown }[] = [];

afterEach(async () => {
  for (const app of alive.splice(0).reverse()) await app.close();
  for (const { name } of [...defaultRegistry]) defaultRegistry.delete(name);
  logged.length = 0;
});

/** Closes `app` at the end of the spec. */
export function closeLater<App extends { close(): unknown }>(app: App) {
  alive.push(app);
  return app;
}

/** A testing module whose providers are made, and whose hooks have not run. */
export async function compile(metadata: ModuleMetadata) {
  return closeLater(await Test.createTestingModule(metadata).setLogger(logger).compile());
}

/** A testing module that has started. */
export async function start(metadata: ModuleMetadata) {
  return (await compile(metadata)).init();
}

/** An app that listens on loopback. `prepare` does what a `main.ts` would do before that. */
export async function serve(
  platform: Platform,
  metadata: ModuleMetadata,
  prepare?: (app: INestApplication) => unknown,
) {
  const testing = await compile(metadata);
  const app = closeLater(testing.createNestApplication(new ADAPTERS[platform]()));
  prepare?.(app);
  await app.listen(0, '127.0.0.1');
  const url = await app.getUrl();

  async function get(path: string, headers?: Record<string, string>) {
    const response = await fetch(url + path, { headers });
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.includes('json');
    const body = isJson ? JSON.parse(text) : text;
    return { status: response.status, headers: response.headers, body };
  }
  return { app, get };
}
