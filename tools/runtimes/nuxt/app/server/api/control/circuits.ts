import { defaultRegistry } from 'ofetch-breaker';

export default defineEventHandler(() =>
  Object.fromEntries(Array.from(defaultRegistry, (circuit) => [circuit.name, circuit.snapshot()])),
);
