import {
  BrokenCircuitError,
  CircuitBreakerRegistry,
  ManualClock,
  ResilientFetchClient,
} from 'ofetch-breaker';
import { rejection } from '../support/rejection';
import { silence } from '../support/replies';
import { TestServer } from '../support/test-server';

describe('a client in front of a server that answers 503', () => {
  async function tripped() {
    const clock = new ManualClock();
    const server = await TestServer.start(503);
    const registry = new CircuitBreakerRegistry({ clock });
    const client = new ResilientFetchClient({ registry, circuit: { threshold: 3 } });
    for (let call = 0; call < 3; call++) {
      expect(await rejection(client.fetch(server.url))).toMatchObject({
        name: 'FetchError',
        status: 503,
      });
    }
    return { clock, server, client };
  }

  it('stops sending after three calls, each with its one retry', async () => {
    const { server, client } = await tripped();
    expect(await rejection(client.fetch(server.url))).toBeInstanceOf(BrokenCircuitError);
    expect(server.hits).toBe(6);
  });

  it('refuses a create() child too, and not another origin', async () => {
    const { server, client } = await tripped();
    const other = await TestServer.start(200);
    const child = client.create({ baseURL: server.url });
    expect(await rejection(child.fetch('/'))).toBeInstanceOf(BrokenCircuitError);
    expect(await client.fetch(other.url)).toEqual({ status: 200 });
  });

  it('sends one of 50 calls made at once after the break, and the others once that has succeeded', async () => {
    const { clock, server, client } = await tripped();
    server.reply = silence;
    clock.advance(5000);

    const calls = Promise.all(Array.from({ length: 50 }, () => client.fetch(server.url)));
    await server.received(7);
    expect(client.registry.get(server.url)?.state).toBe('half-open');
    server.reply = 200;
    await server.answer(7, 200);

    expect(await calls).toEqual(Array(50).fill({ status: 200 }));
    expect(server.hits).toBe(56);
  });

  it('sends one of 50 calls made at once after the break, and refuses the others if that fails', async () => {
    const { clock, server, client } = await tripped();
    clock.advance(5000);
    const errors = await Promise.all(
      Array.from({ length: 50 }, () => rejection(client.fetch(server.url))),
    );
    expect(errors.filter((error) => error instanceof BrokenCircuitError)).toHaveLength(49);
    expect(server.hits).toBe(7);
  });
});
