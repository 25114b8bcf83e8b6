import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** Every program of that name on `PATH`, in its order. */
export function findPrograms(name) {
  const paths = process.env.PATH.split(delimiter).map((dir) => join(dir, name));
  return paths.filter((path) => existsSync(path));
}
