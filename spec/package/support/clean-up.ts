import { rm } from 'node:fs/promises';
import { inWorkspace } from './workspace';

/** Jest's global teardown: removes the tarball and every project that installed it. */
export default function cleanUp() {
  return rm(inWorkspace(), { recursive: true });
}
