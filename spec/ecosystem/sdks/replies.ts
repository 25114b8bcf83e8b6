import { answer, type Handler } from '../../support/replies';

/** A whole answer, which each of the SDKs takes for its own. */
export const COMPLETION = answer(
  200,
  {},
  JSON.stringify({ choices: [{ index: 0, message: { role: 'assistant', content: 'Hello' } }] }),
);

/** A 503 that the SDKs retry with no wait. */
export const overloaded = answer(
  503,
  { 'retry-after-ms': '1' },
  '{"error":{"message":"Overloaded"}}',
);

export const DONE = 'data: [DONE]\n\n';

/** One event of a streamed completion. */
export function chunk(content: string) {
  return `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content } }] })}\n\n`;
}

/** Sends events, and then ends the stream, cuts the connection or holds it open. */
export function events(list: string[], then: 'end' | 'cut' | 'hold' = 'end'): Handler {
  return ({ socket }, response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(list.join(''), () => {
      if (then === 'end') response.end(DONE);
      if (then === 'cut') socket.end();
    });
}

/** The text of a streamed completion. */
export async function textOf(chunks: AsyncIterable<unknown>) {
  let text = '';
  for await (const it of chunks as AsyncIterable<{ choices?: [{ delta: { content: string } }] }>) {
    text += it.choices?.[0].delta.content;
  }
  return text;
}
