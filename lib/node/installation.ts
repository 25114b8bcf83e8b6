import type { SharedCircuitOptions as Options } from '../registry/circuit-breaker-registry';
import { overlay } from '../options/settings';
import { defaultRegistry } from '../registry/default-registry';
import { OutageLog, type LineWriter } from './outage-log';

const latest = globalThis as Record<symbol, Installation | undefined>;

/** The changes that a guard has made to a process, and the way back from each. */
export class Installation {
  readonly #undo: (() => void)[] = [];

  /** Takes the place of the one of that kind, which may be from before a reload or from the other build. */
  constructor(kind: string) {
    const key = Symbol.for(`ofetch-breaker.${kind}`);
    latest[key]?.remove();
    latest[key] = this;
  }

  /** Adds to the options of `defaultRegistry`, and logs its outages. `environment` stays over later ones too. */
  useRegistry(circuit: Options, environment: Options, logger: LineWriter | false): void {
    const { host } = defaultRegistry;
    this.onRemove(host.takeOver(overlay(host.options, circuit), environment));
    if (logger) this.onRemove(host.events.observe(new OutageLog(logger)));
  }

  replace<Owner, Key extends keyof Owner>(owner: Owner, key: Key, value: Owner[Key]): void {
    const before = owner[key];
    owner[key] = value;
    this.onRemove(() => {
      // What someone has put there since is theirs to remove.
      if (owner[key] === value) owner[key] = before;
    });
  }

  onRemove(undo: () => void): void {
    this.#undo.push(undo);
  }

  remove(): void {
    for (const undo of this.#undo.splice(0)) undo();
  }
}
