import { BrokenCircuitError, defaultRegistry } from 'ofetch-breaker';
import { examples, runExample } from '../support/doc-example';
import { freezeTimers, inSequence } from '../support/http-rig';
import { rejection } from '../support/rejection';
import { TestServer } from '../support/test-server';

const migrated = (heading: string, declared: Record<string, unknown>) =>
  runExample(examples('migrating.md', heading)[0], declared);

afterEach(() => defaultRegistry.reset());

describe('the example that moves from', () => {
  it('ofetch keeps its retries, and stops after three calls', async () => {
    const server = await TestServer.start(503);
    const { api } = migrated('From ofetch', { baseURL: server.url });
    const ends = await inSequence(4, () => api('/'));
    expect([server.hits, ends[3]]).toEqual([9, expect.any(BrokenCircuitError)]);
  });

  it('opossum falls back, and stops at a volume of ten', async () => {
    const loadUser = jest.fn().mockRejectedValue(new Error('down'));
    const { getUser } = migrated('From opossum', { loadUser });
    expect(await inSequence(15, () => getUser('a'))).toEqual(Array(15).fill(null));
    expect(loadUser.mock.calls).toEqual(Array(10).fill(['a']));
  });

  it('cockatiel times out, and stops after five in a row', async () => {
    freezeTimers();
    const loadUser = jest.fn((_: string, _signal: AbortSignal) => new Promise(() => undefined));
    const { getUser } = migrated('From cockatiel', { loadUser });
    const calls = [1, 2, 3, 4, 5].map(() => rejection(getUser('a')));
    jest.advanceTimersByTime(2000);
    expect(await Promise.all(calls)).toMatchObject(Array(5).fill({ name: 'TimeoutError' }));
    expect(loadUser.mock.calls[0][1].aborted).toBe(true);
    expect(await rejection(getUser('a'))).toMatchObject({ retryAfter: 10_000 });
  });
});
