/** Every item of a stream, and last the error that ended it, if any. */
export async function itemsOf(stream: AsyncIterable<unknown>) {
  const items: unknown[] = [];
  try {
    for await (const item of stream) items.push(item);
  } catch (error) {
    items.push(error);
  }
  return items;
}
