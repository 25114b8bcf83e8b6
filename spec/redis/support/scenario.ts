import type { CircuitState } from 'ofetch-breaker';
import { hasRedis } from './redis-server.cjs';
import { eventsOf, Testbed } from './testbed.cjs';
import { until } from './until.cjs';

export { until };

/** For how long another process's failure stands in for one's own, and the most that this is stretched to. */
export const TURN = 2000;
export const LONGEST_TURN = 3200;
/** A break that no spec outlasts. */
export const LONG = 600_000;

const canRun = hasRedis();
if (!canRun) process.stderr.write('redis-server is not installed: skipping specs of the fleet\n');

/** Most of a spec is waiting, so they overlap, each on a testbed of its own. */
function withClients(...kinds: string[]) {
  const spec = canRun ? it.concurrent : it.skip;
  return (name: string, run: (bed) => Promise<void>) => {
    for (const kind of kinds) spec(`${name} (${kind})`, () => Testbed.run(kind, run), 60_000);
  };
}

/** A spec that runs with both clients, `once` with ioredis, or `with` the kinds of client named. */
export const scenario = Object.assign(withClients('ioredis', 'node-redis'), {
  once: withClients('ioredis'),
  with: withClients,
});

/** The state of a circuit, by default the origin's, for each member. */
export function states(members, name?: string): Promise<CircuitState[]> {
  return Promise.all(members.map(async (member) => (await member.snapshot(name)).state));
}

/** Makes `count` calls in turn, and says how each ended. */
export async function calls(member, count: number, way?: string) {
  const results: string[] = [];
  while (results.length < count) results.push(await member.call(way));
  return results;
}

/** Fails two members' calls until their circuits open, which opens those of all `members`. */
export async function openFleet(bed, members) {
  bed.origin.answer = () => 503;
  await Promise.all(members.slice(0, 2).map((member) => calls(member, 5)));
  await bed.reach(members, 'open');
  await bed.quiesce(members);
}

/** The transitions that a member has announced, in order. */
export function transitions(member): string[] {
  return eventsOf(member, 'opened', 'halfOpened', 'closed').map(({ type }) => type);
}

/** The messages of a member's `error` events, in order. */
export function errors(member): string[] {
  return eventsOf(member, 'error').map(({ message }) => message);
}

/** The key of something that the default fleet stores. */
export const key = (suffix: string) => `ofetch-breaker:{fleet}:${suffix}`;

/** A circuit's record as Redis holds it, or `null`. */
export async function stored(bed, name = bed.origin.url) {
  return JSON.parse(await bed.redis.send('GET', key(`circuit:${name}`)));
}

/** A permit of the origin's circuit. */
export const permitOf = (bed, { registry }) => registry.circuit(bed.origin.url).acquire();

/** Whether each member's circuit for the origin would admit a call. */
export const available = (bed, members) =>
  members.map(({ registry }) => registry.circuit(bed.origin.url).available);

/** Resolves when Redis's clock is `ms` past the fleet's latest probe. By default the next is then news. */
export async function afterProbe(bed, ms = 500) {
  const { outage, revision } = await stored(bed);
  await until(async () => {
    const [seconds, micros] = await bed.redis.send('TIME');
    return seconds * 1000 + micros / 1000 > (outage.probedAt ?? revision) + ms;
  });
}

/** Fails a member's probe, once that is news, and resolves when all `members` have heard. */
export async function failProbe(bed, member, members) {
  await afterProbe(bed);
  permitOf(bed, member).fail(new Error('down'));
  await bed.quiesce(members);
}

/** Resolves when each member has reported trouble. */
export const noticed = (members) => until(() => members.every((it) => errors(it).length > 0));

/** How many clients the server has, the spec's own among them. */
export async function connections(bed): Promise<number> {
  return (await bed.redis.send('CLIENT', 'LIST')).trim().split('\n').length;
}
