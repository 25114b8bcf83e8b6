/** What `read` gives, or `undefined` if it throws. Any property of a user's value may. */
export function unlessThrown<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
