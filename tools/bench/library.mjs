import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

const { BREAKER_DIST } = process.env;

/** The build that is measured: this checkout's, or the `dist` folder that `BREAKER_DIST` names. */
export const library = await import(
  BREAKER_DIST ? pathToFileURL(resolve(BREAKER_DIST, 'index.mjs')).href : 'ofetch-breaker'
);
