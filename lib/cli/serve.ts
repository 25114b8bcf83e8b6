import { fleetKey, type FleetAddress } from '../redis/connection';
import { giveCommand, listCircuits, type FleetEntry } from '../redis/operations';
import { driverFor } from '../redis/redis-driver';
import { canonicalName } from '../registry/checked-name';
import { delay } from '../support/abort';
import { quote } from '../support/shown-text';
import { connect } from './project-client';
import type { Request } from './request';
import { statusTable } from './status-table';

const WATCH_INTERVAL = 1000;

/** Carries out a request and prints the result. Rejects if Redis has not confirmed it. */
export async function serve(request: Request): Promise<void> {
  if (request.command !== 'status') await steer(request);
  else if (request.watch) await watch(request);
  else print(await withFleet(request, list), request);
}

async function steer(request: Extract<Request, { name: string }>): Promise<void> {
  const { command, json } = request;
  const name = canonicalName(request.name);
  const state = command === 'isolate' ? 'isolated' : 'closed';
  const known = await withFleet(request, (it) => giveCommand(it, request.name, state)).catch(
    (error: unknown) => {
      throw new Error(
        `Redis has not confirmed that ${quote(name)} is ${state}. ${(error as Error).message}`,
      );
    },
  );
  const doubt = known
    ? ''
    : ' The fleet had no record of that name: check its spelling (an origin has no path), and --prefix.';
  console.log(
    json ? JSON.stringify({ name, state, known }) : `${quote(name)} is ${state}.${doubt}`,
  );
}

/** A terminal is redrawn each second, and anything else gets each change. Only the first answer must come. */
async function watch(request: Request): Promise<never> {
  const isRedrawn = process.stdout.isTTY && !request.json;
  let shown: string | undefined;
  const show = (state: string, draw: () => void): void => {
    if (isRedrawn) console.clear();
    if (isRedrawn || state !== shown) draw();
    shown = state;
  };
  for (;;) {
    await withFleet(request, async (address) => {
      for (;;) {
        const entries = await list(address);
        show(JSON.stringify(entries.map(({ retryAfter, ...lasting }) => lasting)), () =>
          print(entries, request),
        );
        await delay(WATCH_INTERVAL, undefined);
      }
    }).catch((error: unknown) => {
      if (shown === undefined) throw error;
      show('trouble', () =>
        console.error(`ofetch-breaker: ${(error as Error).message}. Still trying.`),
      );
    });
    await delay(WATCH_INTERVAL, undefined);
  }
}

async function withFleet<T>(
  { url, prefix }: Request,
  use: (address: FleetAddress) => Promise<T>,
): Promise<T> {
  const { client, close } = await connect(url, fleetKey(prefix, 'version'));
  return use({ driver: driverFor(client), prefix, member: crypto.randomUUID() }).finally(close);
}

function list(address: FleetAddress): Promise<FleetEntry[]> {
  return listCircuits(address, (error, name) =>
    console.error(`ofetch-breaker: ${error.message}: ${quote(name)}`),
  );
}

function print(entries: FleetEntry[], { json }: Request): void {
  console.log(json ? JSON.stringify(entries) : statusTable(entries));
}
