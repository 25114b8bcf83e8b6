import { BrokenCircuitError, CircuitOptionsError, type ResilientFetchClient } from 'ofetch-breaker';
import { drain, httpRig, inSequence } from '../support/http-rig';
import { rejection } from '../support/rejection';

type Call = (client: ResilientFetchClient, url: string, shard: number) => Promise<unknown>;

describe.each<[string, Call]>([
  ['a call', (client, url, shard) => client.fetch(url, { traits: { shard } })],
  ['a child client', (client, url, shard) => client.create({ traits: { shard } }).raw(url)],
  [
    'a client, beside other traits of its call',
    (client, url, shard) =>
      client.create({ traits: { shard } }).fetch(url, { traits: { shard: undefined, a: true } }),
  ],
  ['native', (client, url, shard) => client.create({ traits: { shard } }).native(url).then(drain)],
])('the traits of %s', (_, call) => {
  it('single out a broken part whose requests look like all others, and are not sent', async () => {
    const transport = jest.fn(fetch);
    const options = { retry: 0, traits: { shard: 0 }, fetch: transport };
    const { client, url, server, clock, state } = await httpRig(200, options);
    const onShard = (shard: number) => {
      server.reply = shard === 3 ? 503 : 200;
      clock.advance(20);
      return call(client, url, shard);
    };
    const ends = await inSequence(30, (at) => onShard(at % 2 ? 3 : 1));
    const refusals = ends.map((end) => BrokenCircuitError.find(end)?.part);
    expect(refusals.slice(-2)).toEqual([undefined, [expect.stringContaining('shard')]]);
    expect(state()).toBe('closed');
    expect(transport.mock.calls.filter(([, init]) => init && 'traits' in init)).toEqual([]);
  });
});

it("a call's traits and its client's share one limit", async () => {
  const nine = (name: string) =>
    Object.fromEntries(Array.from({ length: 9 }, (_, at) => [name + at, at]));
  const { client, url } = await httpRig(200, { traits: nine('a') });
  expect(await client.fetch(url, { traits: nine('a') })).toEqual({ status: 200 });
  const error = await rejection(client.fetch(url, { traits: nine('b') }));
  expect(error).toBeInstanceOf(CircuitOptionsError);
});
