import { Logger } from '@nestjs/common';
import type { SharedCircuitOptions } from '../registry/circuit-breaker-registry';
import { defaultRegistry } from '../registry/default-registry';
import { OutageLog } from '../registry/outage-log';

/** One app's use of `defaultRegistry`. Apps can overlap, and the latest one's layer is in force. */
export interface RegistryUse {
  /** The layer that this app's replaced. */
  earlier: SharedCircuitOptions;
  /** Nest says nothing when a boot fails, so an app that has not started may never shut down. */
  started: boolean;
}

interface Uses {
  /** Oldest first. */
  readonly all: RegistryUse[];
  stopLogging?: () => void;
}

/** On the registry, because the ESM and CommonJS builds share that and nothing else. */
const USES = Symbol.for('ofetch-breaker.nest.uses');

const registry: typeof defaultRegistry & { [USES]?: Uses } = defaultRegistry;

/** Makes `layer` the registry's, and has its outages logged: once, however many apps there are. */
export function beginUse(layer: SharedCircuitOptions): RegistryUse {
  const uses = (registry[USES] ??= { all: [] });
  const use = { earlier: registry.settings.named, started: false };
  if (uses.all.push(use) === 1) {
    uses.stopLogging = registry.observe(new OutageLog(new Logger('CircuitBreaker')));
  }
  registry.configure(layer);
  return use;
}

/** Restores the earlier layer, and resets the circuits unless a running app still relies on them. */
export function endUse(use: RegistryUse): void {
  const uses = registry[USES];
  if (!uses?.all.includes(use)) return;
  const { all } = uses;
  const successor = all.at(all.indexOf(use) + 1);
  all.splice(all.indexOf(use), 1);

  if (all.length === 0) uses.stopLogging?.();
  if (successor) successor.earlier = use.earlier;
  else registry.configure(use.earlier);
  if (!all.some(({ started }) => started)) registry.reset();
}
