import { defaultRegistry } from 'ofetch-breaker';

export default defineEventHandler(() => {
  for (const circuit of defaultRegistry) circuit.isolate();
  return 'done';
});
