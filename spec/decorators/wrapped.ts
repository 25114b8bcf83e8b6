type Method = (this: unknown, ...args: unknown[]) => unknown;

/** Replaces a method with a plain function and copies nothing, as many tracing decorators do. */
export const Wrapped = ((target: Method, _: unknown, descriptor?: PropertyDescriptor) => {
  const method: Method = descriptor?.value ?? target;
  const wrapper: Method = function (...args) {
    return method.apply(this, args);
  };
  return descriptor ? { ...descriptor, value: wrapper } : wrapper;
}) as (...args: unknown[]) => void;
