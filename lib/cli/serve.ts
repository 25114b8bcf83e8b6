import { quote } from '../node/shown-text';
import { addressOf, fleetKey } from '../redis/connection';
import { Operator, type FleetEntry } from '../redis/operator';
import { canonicalName } from '../registry/circuit-breaker-registry';
import { delay } from '../support/abort';
import { connect } from './project-client';
import type { Request } from './request';
import { statusTable } from './status-table';

const WATCH_INTERVAL = 1000;
const UNKNOWN =
  ' The fleet had no record of that name: check its spelling (an origin has no path), and --prefix.';

/** Carries out a request and prints the result. Rejects if Redis has not confirmed it. */
export async function serve(request: Request): Promise<void> {
  if (request.command !== 'status') await steer(request);
  else if (request.watch) await watch(request);
  else print(await withFleet(request, list), request);
}

export function complain(error: unknown, more: string): void {
  console.error(`ofetch-breaker: ${(error as Error).message}${more}`);
}

async function steer(request: Extract<Request, { name: string }>): Promise<void> {
  const name = canonicalName(request.name);
  const state = request.command === 'isolate' ? 'isolated' : 'closed';
  const claim = `${quote(name)} is ${state}.`;
  const doubt = (error: unknown): never => {
    throw new Error(`Redis has not confirmed that ${claim} ${(error as Error).message}`);
  };
  const known = await withFleet(request, (it) => it.give(request.name, state)).catch(doubt);
  if (request.json) console.log(JSON.stringify({ name, state, known }));
  else console.log(known ? claim : claim + UNKNOWN);
}

/** A terminal is redrawn each second, and anything else gets each change. Only the first answer must come. */
async function watch(request: Request): Promise<never> {
  const isRedrawn = process.stdout.isTTY && !request.json;
  let shown: string | undefined;
  const show = (state: string, draw: () => void): Promise<void> => {
    if (isRedrawn) console.clear();
    if (isRedrawn || state !== shown) draw();
    shown = state;
    return delay(WATCH_INTERVAL);
  };
  const follow = async (operator: Operator): Promise<never> => {
    for (;;) {
      const entries = await list(operator);
      const lasting = entries.map(({ retryAfter, ...rest }) => rest);
      await show(JSON.stringify(lasting), () => print(entries, request));
    }
  };
  for (;;) {
    const error = await withFleet(request, follow).catch((it: unknown) => it);
    if (shown === undefined) throw error;
    await show('trouble', () => complain(error, '. Still trying.'));
  }
}

async function withFleet<T>(request: Request, use: (it: Operator) => Promise<T>): Promise<T> {
  const { url, prefix } = request;
  const { client, close } = await connect(url, fleetKey(prefix, 'version'));
  return use(new Operator(addressOf(client, prefix))).finally(close);
}

function list(operator: Operator): Promise<FleetEntry[]> {
  return operator.list((error, name) => complain(error, `: ${quote(name)}`));
}

function print(entries: FleetEntry[], { json }: Request): void {
  console.log(json ? JSON.stringify(entries) : statusTable(entries));
}
