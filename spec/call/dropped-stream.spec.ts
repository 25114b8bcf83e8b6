import { getEventListeners } from 'node:events';
import { rig } from '../support/circuit-rig';
import { rejection } from '../support/rejection';
import { survivors } from './survivors';

function setUp() {
  const [{ circuit }, controller, closed] = [rig(), new AbortController(), jest.fn()];
  const references: WeakRef<object>[] = [];
  async function* source() {
    const buffer = ['first', 'second'];
    references.push(new WeakRef(buffer));
    try {
      yield* buffer;
    } finally {
      closed();
    }
  }
  const open = () => circuit.stream(source, { signal: controller.signal });
  return { circuit, controller, closed, references, open };
}

describe('a stream under a signal that outlives it', () => {
  it('is closed and let go of once its reader has dropped it', async () => {
    const { circuit, controller, closed, references, open } = setUp();
    await Promise.all(Array.from({ length: 100 }, () => open().next()));

    expect([references.length, await survivors(references)]).toEqual([100, 0]);
    expect(closed).toHaveBeenCalledTimes(100);
    expect(getEventListeners(controller.signal, 'abort')).toEqual([]);
    expect(circuit.snapshot().totals).toMatchObject({ success: 100, failure: 0 });
  });

  it('goes on, and still follows the signal, while its reader holds it', async () => {
    const { controller, references, open } = setUp();
    const stream = open();
    await stream.next();
    expect(await survivors(references)).toBe(1);
    expect((await stream.next()).value).toBe('second');
    controller.abort('enough');
    expect(await rejection(stream.next())).toBe('enough');
  });

  it('goes on while a loop that nobody holds waits for an item', async () => {
    const { circuit, controller } = setUp();
    const hung = async function* () {
      yield await new Promise(() => {});
    };
    const reading = rejection(circuit.stream(hung, { signal: controller.signal }).next());
    await survivors([]);
    controller.abort('enough');
    expect(await reading).toBe('enough');
  });
});
