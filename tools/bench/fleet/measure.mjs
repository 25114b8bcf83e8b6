import { machineTime, until } from '../../../spec/redis/support/until.cjs';

/** A figure with thousands separators. */
export const figure = (value, digits = 0) =>
  value.toLocaleString('en', { minimumFractionDigits: digits, maximumFractionDigits: digits });

/** What clients asked of Redis while `work` ran, and what that cost the server. */
export async function traffic(redis, work) {
  await redis.send('CONFIG', 'RESETSTAT');
  const before = await cpuTime(redis);
  const start = machineTime();
  await work();
  const seconds = (machineTime() - start) / 1000;
  const { evalsha = 0, eval: uncached = 0, publish: changes = 0 } = await redis.commandCounts();
  return { seconds, requests: evalsha + uncached, changes, cpu: (await cpuTime(redis)) - before };
}

async function cpuTime(redis) {
  const info = await redis.send('INFO', 'cpu');
  const seconds = (kind) => Number(new RegExp(`used_cpu_${kind}:(\\S+)`).exec(info)[1]);
  return 1000 * (seconds('sys') + seconds('user'));
}

/** Runs `act`, and resolves to when each member announced its `count`th event of `type` since. */
export async function announcements(members, type, act, count = 1) {
  for (const member of members) member.events.length = 0;
  await act();
  const nth = ({ events }) => events.filter((event) => event.type === type)[count - 1];
  await until(() => members.every(nth));
  return members.map((member) => nth(member).at);
}

/** The milliseconds from the first of `times` to the last. */
export const spread = (times) => Math.max(...times) - Math.min(...times);

/** The results of `count` runs of `sample`, one after another. */
export async function repeat(count, sample) {
  const results = [];
  while (results.length < count) results.push(await sample(results.length));
  return results;
}

/** Has each member call every `ms`, at moments spread evenly over the members unless `together`. */
export function callEvery(members, ms, together = false) {
  const offset = (index) => (together ? 0 : (ms * index) / members.length);
  return Promise.all(members.map((member, index) => member.callEvery(ms, offset(index))));
}
