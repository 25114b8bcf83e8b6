import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

setFlagsFromString('--expose-gc');
const collect: () => void = runInNewContext('gc');

/** How many of these are still reachable once finalizers have had their turns. */
export async function survivors(references: WeakRef<object>[]) {
  for (let round = 0; round < 5; round++) {
    await new Promise((resolve) => setTimeout(resolve));
    collect();
  }
  return references.filter((reference) => reference.deref()).length;
}
