/** The options that the variables which begin with `prefix` and `CIRCUIT_BREAKER_` set. Not checked. */
export function optionsInEnvironment(prefix: string): object {
  const { process } = globalThis as { process?: { env: Record<string, string> } };
  const own = under(`${prefix}CIRCUIT_BREAKER_`, Object.entries(process?.env ?? {}));
  const circuit = under('CIRCUIT_', own).map(([name, text]) => [camelCase(name), parse(text)]);
  return {
    enabled: parse(new Map(own).get('ENABLED') ?? ''),
    circuit: Object.fromEntries(circuit) as unknown,
  };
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
