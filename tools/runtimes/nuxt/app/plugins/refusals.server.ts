// Imports the library into the part of the server that Vite builds.
import { BrokenCircuitError } from 'ofetch-breaker';

export default defineNuxtPlugin(() => ({
  provide: { isRefusal: (error: unknown) => BrokenCircuitError.find(error) !== undefined },
}));
