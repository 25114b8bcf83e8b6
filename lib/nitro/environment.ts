// Nitro reads a variable only for a key that runtime config has, and reads every such key again in each
// request that asks for the config. So the options get no keys there, and their variables are read here.
import type { RuntimeConfig } from './nitro-types';

/** The options that the environment sets under each of Nitro's prefixes, the weaker first. Not checked. */
export function optionsInEnvironment({ nitro }: RuntimeConfig): object[] {
  const { process } = globalThis as { process?: { env: Record<string, string> } };
  const variables = Object.entries(process?.env ?? {});
  return [nitro?.envPrefix ?? '_', 'NITRO_'].map((prefix) => {
    const own = under(`${prefix}CIRCUIT_BREAKER_`, variables);
    const circuit = under('CIRCUIT_', own).map(([name, text]) => [camelCase(name), parse(text)]);
    return {
      enabled: parse(new Map(own).get('ENABLED') ?? ''),
      circuit: Object.fromEntries(circuit) as unknown,
    };
  });
}

/** The variables whose names begin with `prefix`, without it. */
function under(prefix: string, variables: [string, string][]): [string, string][] {
  return variables
    .filter(([name]) => name.startsWith(prefix))
    .map(([name, text]) => [name.slice(prefix.length), text]);
}

function camelCase(name: string): string {
  return name.toLowerCase().replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
