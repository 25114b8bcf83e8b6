import { join, resolve } from 'node:path';

/** The root of the checkout. */
export const CHECKOUT = resolve(__dirname, '../../..');

/** The variable through which the global setup hands its temporary folder to the specs. */
export const WORKSPACE_VARIABLE = 'OFETCH_BREAKER_WORKSPACE';

/** A path in this run's temporary folder, which lies outside the checkout. */
export function inWorkspace(...parts: string[]) {
  const workspace = process.env[WORKSPACE_VARIABLE];
  if (!workspace) throw new Error('Run the package specs with spec/package/jest.config.mjs');
  return join(workspace, ...parts);
}

/** What `npm pack` made of the checkout. */
export const tarball = () => inWorkspace('ofetch-breaker.tgz');
