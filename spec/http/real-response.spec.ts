import { FailureClassifier, ResilientFetchClient } from 'ofetch-breaker';
import { httpRig, nextTurn } from '../support/http-rig';
import { rejection } from '../support/rejection';
import { answer, cutShort, inTurn, stall } from '../support/replies';

const FORM = answer(200, { 'content-type': 'application/x-www-form-urlencoded' }, 'a=1');
const nameOf = (error: Error) => error.name;

function attempt(fn: () => unknown) {
  try {
    return fn();
  } catch (error) {
    return nameOf(error as Error);
  }
}

async function readInto(body: ReadableStream<Uint8Array>, size: number) {
  const reader = body.getReader({ mode: 'byob' });
  const chunks: string[] = [];
  for (;;) {
    const { done, value } = await reader.read(new Uint8Array(size));
    if (done) return chunks;
    chunks.push(Buffer.from(value).toString());
  }
}

/** Things to do with a response, each of which gives what can be seen of the result. */
const USES: Record<string, (response: Response) => unknown> = {
  'its fields': (it) => [it.url, it.redirected, it.type, it.status, it.statusText, it.ok],
  'its class': (it) => [it instanceof Response, it.constructor, String(it), Object.keys(it)],
  "Jest's message about it": (it) => attempt(() => expect(it).toBeNull()),
  'its immutable headers': (it) => attempt(() => it.headers.set('a', '1')),
  'one body': (it) => [it.body === it.body, it.body instanceof ReadableStream, it.bodyUsed],
  text: async (it) => [await it.text(), it.bodyUsed, it.body?.locked],
  'text after a look at the body': async (it) => [it.body?.locked, await it.text(), it.bodyUsed],
  'a second read': async (it) => [await it.text(), await it.text().catch(nameOf)],
  'a read of a locked body': (it) => (it.body?.getReader(), it.text().catch(nameOf)),
  'json that is none': (it) => it.json().catch(nameOf),
  blob: async (it) => (await it.blob()).type,
  arrayBuffer: async (it) => (await it.arrayBuffer()).byteLength,
  formData: async (it) => [...(await it.formData())],
  'a BYOB reader': (it) => readInto(it.body!, 2),
  tee: (it) => Promise.all(it.body!.tee().map((branch) => new Response(branch).text())),
  'a new response around its body': (it) => new Response(it.body, it).text(),
  "the class's own method": (it) => Response.prototype.text.call(it),
  'a clone': async (it) => {
    const clone = it.clone();
    return [clone.url, clone.redirected, clone.type, await clone.text(), await it.text()];
  },
  'a clone after a look at the body': async (it) => [
    it.body?.locked,
    await it.clone().text(),
    await it.text(),
  ],
  'a clone of a locked body': (it) => (it.body?.getReader(), attempt(() => it.clone())),
};

describe.each([undefined, 60_000])("native's response, with idleTimeout: %s,", (idleTimeout) => {
  it.each(Object.keys(USES))("is as fetch's in %s", async (use) => {
    const { client, url, server } = await httpRig(200, { idleTimeout });
    async function through(send: typeof fetch) {
      server.reply = inTurn(answer(302, { location: '/moved' }), FORM);
      return USES[use](await send(url));
    }
    expect(await through(client.native)).toEqual(await through(fetch));
  });

  it.each(['text', 'json', 'blob', 'arrayBuffer'] as const)(
    'is a failure when %s() is cut short',
    async (method) => {
      const { client, url, counts } = await httpRig(cutShort(), { idleTimeout });
      expect(await rejection((await client.native(url))[method]())).toMatchObject({
        name: 'TypeError',
      });
      expect(counts()).toEqual({ failure: 1 });
    },
  );

  it.each(['json', 'formData'] as const)(
    'is a success when it is whole, but not what %s() reads',
    async (method) => {
      const { client, url, counts } = await httpRig(answer(200, {}, '<html>'), { idleTimeout });
      await rejection((await client.native(url))[method]());
      expect(counts()).toEqual({ success: 1 });
    },
  );
});

describe("native's response", () => {
  it('keeps a status that no new Response can have', async () => {
    const { client, url } = await httpRig(600);
    const response = await client.native(url);
    expect([response.clone().status, await response.json()]).toEqual([600, { status: 600 }]);
  });

  it('is counted once, by the branch that is read, when a clone is cancelled', async () => {
    const classifier = new FailureClassifier({ cancellation: 'ignore' });
    const { client, url, server, counts } = await httpRig(stall(), { circuit: { classifier } });
    const response = await client.native(url);
    void response.clone().body?.cancel().catch(nameOf);
    await nextTurn();
    await server.answer(1, (_, outgoing) => outgoing.end('2]'));
    expect([await response.json(), counts()]).toEqual([[1, 2], { success: 1 }]);
  });

  it('is a failure when only its clone is read, and breaks', async () => {
    const { client, url, counts } = await httpRig(cutShort());
    await rejection((await client.native(url)).clone().text());
    expect(counts()).toEqual({ failure: 1 });
  });

  it("asks for a chunk only when its reader does, and leaves a custom transport's chunks whole", async () => {
    const chunk = new Uint8Array(4);
    const pull = jest.fn((controller) => controller.enqueue(chunk));
    const client = new ResilientFetchClient({
      fetch: async () => new Response(new ReadableStream({ pull }, { highWaterMark: 0 })),
    });
    const reader = (await client.native('http://api.test')).body!.getReader();
    await nextTurn();
    expect(pull).toHaveBeenCalledTimes(0);
    expect((await reader.read()).value).toBe(chunk);
    await nextTurn();
    expect([pull.mock.calls.length, chunk.length]).toEqual([1, 4]);
  });
});

it.each([undefined, 1000])(
  'bodyUsed is true as soon as a read begins, with idleTimeout: %s',
  async (idleTimeout) => {
    const { client, url } = await httpRig(200, { idleTimeout });
    const response = await client.native(url);
    const before = response.bodyUsed;
    const reading = response.json();
    expect([before, response.bodyUsed, await reading]).toEqual([false, true, { status: 200 }]);
  },
);
