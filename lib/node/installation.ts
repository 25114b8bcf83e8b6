import type { LayerOptions } from '../options/circuit-options';
import { overlay } from '../options/settings';
import { defaultRegistry } from '../registry/circuit-breaker-registry';
import { OutageLog, type LineWriter } from './outage-log';

const latest = globalThis as Record<symbol, Installation | undefined>;

/** The changes that a guard or an app has made to a process, and the way back from each. */
export class Installation {
  readonly #undo: (() => unknown)[] = [];

  /** Takes the place of the one of that `kind`, which may be from before a reload or from the other build. */
  static replacing(kind: string): Installation {
    const key = Symbol.for(`ofetch-breaker.${kind}`);
    latest[key]?.remove();
    return (latest[key] = new Installation());
  }

  /** Sets the options of `defaultRegistry`, and logs its outages. `environment` stays over later ones too. */
  useRegistry(circuit: LayerOptions, logger: LineWriter | false, environment?: LayerOptions): void {
    const { host } = defaultRegistry;
    if (logger) this.onRemove(host.events.observe(new OutageLog(logger)));
    this.onRemove(host.takeOver(circuit, environment));
  }

  replace<Owner, Key extends keyof Owner>(owner: Owner, key: Key, value: Owner[Key]): void {
    const before = owner[key];
    owner[key] = value;
    // What someone has put there since is theirs to remove.
    this.onRemove(() => owner[key] === value && (owner[key] = before));
  }

  onRemove(...undo: (() => unknown)[]): void {
    this.#undo.push(...undo);
  }

  /** Says whether there was anything left to remove. */
  remove(): boolean {
    return this.#undo.splice(0).map((undo) => undo()).length > 0;
  }
}

/** These options on top of those that `defaultRegistry` has. */
export function added(options: LayerOptions): LayerOptions {
  return overlay(defaultRegistry.host.options, options);
}
