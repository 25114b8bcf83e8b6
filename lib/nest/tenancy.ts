import type { SharedCircuitOptions } from '../registry/circuit-breaker-registry';
import { defaultRegistry } from '../registry/default-registry';
import { OutageLog } from './outage-log';

/** One app's hold on `defaultRegistry`. Apps can overlap, and the latest one's layer is in force. */
export interface Tenancy {
  /** The layer that this app's replaced. */
  earlier: SharedCircuitOptions;
  /** Nest says nothing when a boot fails, so an app that has not started may never shut down. */
  started: boolean;
}

interface Tenants {
  /** Oldest first. */
  readonly all: Tenancy[];
  stopLogging?: () => void;
}

/** On the registry, because the ESM and CommonJS builds share that and nothing else. */
const TENANTS = Symbol.for('ofetch-breaker.nest.tenants');

const registry: typeof defaultRegistry & { [TENANTS]?: Tenants } = defaultRegistry;

/** Makes `layer` the registry's, and has its outages logged: once, however many apps there are. */
export function beginTenancy(layer: SharedCircuitOptions): Tenancy {
  const tenants = (registry[TENANTS] ??= { all: [] });
  const tenancy = { earlier: registry.settings.named, started: false };
  if (tenants.all.push(tenancy) === 1) tenants.stopLogging = registry.observe(new OutageLog());
  registry.configure(layer);
  return tenancy;
}

/** Restores the earlier layer, and resets the circuits unless a running app still relies on them. */
export function endTenancy(tenancy: Tenancy): void {
  const tenants = registry[TENANTS];
  if (!tenants?.all.includes(tenancy)) return;
  const { all } = tenants;
  const successor = all.at(all.indexOf(tenancy) + 1);
  all.splice(all.indexOf(tenancy), 1);

  if (all.length === 0) tenants.stopLogging?.();
  if (successor) successor.earlier = tenancy.earlier;
  else registry.configure(tenancy.earlier);
  if (!all.some(({ started }) => started)) registry.reset();
}
