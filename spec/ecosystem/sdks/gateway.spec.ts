import { ManualClock } from 'ofetch-breaker';
import OpenAI from 'openai';
import { examples, runExample } from '../../support/doc-example';
import { inSequence } from '../../support/http-rig';
import { rejection } from '../../support/rejection';
import { inTurn, type Reply } from '../../support/replies';
import { TestServer } from '../../support/test-server';
import { chunk, events, overloaded, textOf } from './replies';

const ERROR_EVENT = 'data: {"error":{"message":"Overloaded"}}\n\n';
const FIRST = events([chunk('fir'), chunk('st')]);

async function gateway(reply: Reply) {
  const first = await TestServer.start(reply);
  const second = await TestServer.start(events([chunk('second')]));
  const [one, two] = [first, second].map(
    ({ url }) => new OpenAI({ apiKey: 'dummy', baseURL: url }),
  );
  const routes = [
    { sdk: one, model: 'large' },
    { sdk: two, model: 'spare' },
  ];
  const { chat, registry } = runExample(examples('sdks.md', 'An LLM gateway')[0], { routes });
  const clock = new ManualClock();
  registry.configure({ clock });
  return {
    first,
    second,
    clock,
    chat,
    registry,
    ask: () => textOf(chat([])),
    otherModel: [{ sdk: one, model: 'small' }],
  };
}

describe('the LLM gateway', () => {
  it("streams from the first route, after a retry of the SDK's", async () => {
    const { ask, first, second } = await gateway(inTurn(overloaded, FIRST));
    expect([await ask(), first.hits, second.hits]).toEqual(['first', 2, 0]);
  });

  it.each([
    ['503s', overloaded, 15],
    ['an error inside a 200', events([ERROR_EVENT]), 5],
  ])('loses no call to %s, spares the route, and goes back to it', async (_, reply, requests) => {
    const { ask, first, clock } = await gateway(reply);
    expect(await inSequence(10, ask)).toEqual(Array(10).fill('second'));
    expect(first.hits).toBe(requests);
    first.reply = FIRST;
    clock.advance(6000);
    expect(await inSequence(3, ask)).toEqual(Array(3).fill('first'));
  });

  it('goes on using another model of the same provider', async () => {
    const { ask, first, chat, otherModel } = await gateway(overloaded);
    await inSequence(5, ask);
    first.reply = FIRST;
    expect([await ask(), await textOf(chat([], undefined, otherModel))]).toEqual([
      'second',
      'first',
    ]);
  });

  it.each([
    ['an error event', events([chunk('fir'), ERROR_EVENT])],
    ['a cut', events([chunk('fir')], 'cut')],
  ])(
    'gives the reader %s in the middle of an answer, and fails over after five',
    async (_, reply) => {
      const { ask, second } = await gateway(reply);
      for (let call = 0; call < 5; call++) await rejection(ask());
      expect([second.hits, await ask()]).toEqual([0, 'second']);
    },
  );

  it('passes a 400 on', async () => {
    const { ask, second } = await gateway(400);
    expect([(await rejection(ask())).status, second.hits]).toEqual([400, 0]);
  });

  it('hangs up when its caller aborts, and asks no other route', async () => {
    const { chat, first, second } = await gateway(events([chunk('fir')], 'hold'));
    const controller = new AbortController();
    const reading = rejection(textOf(chat([], controller.signal)));
    await first.received(1);
    controller.abort();
    await first.hungUp(1);
    expect([(await reading).name, second.hits]).toEqual(['AbortError', 0]);
  });
});
