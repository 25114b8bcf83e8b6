import type * as Library from 'ofetch-breaker';

/** The library loaded once more, with classes of its own, as when both builds are in one process. */
export function secondCopy() {
  let copy: typeof Library | undefined;
  jest.isolateModules(() => {
    copy = jest.requireActual<typeof Library>('ofetch-breaker');
  });
  return copy!;
}
