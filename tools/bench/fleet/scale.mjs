import { setTimeout as pause } from 'node:timers/promises';
import { eventsOf, Testbed } from '../../../spec/redis/support/testbed.cjs';
import { machineTime } from '../../../spec/redis/support/until.cjs';
import { printTable } from '../report.mjs';
import { median, sum } from '../statistics.mjs';
import { announcements, figure, repeat, spread, traffic } from './measure.mjs';

const REGISTRIES = 200;
const NAMES = Array.from({ length: 100 }, (_, index) => `https://service-${index}.example.com`);
const PERIOD = 500;
const SLICES = 50;
const PHASE = 10_000;
const FAILURE = new Error('down');

/** Calls every circuit of every member twice a second for `PHASE`. The first `down` names fail. */
async function load(members, down) {
  const counts = { calls: 0, wasted: 0 };
  const start = machineTime();
  for (let tick = 0; machineTime() < start + PHASE; tick++) {
    for (let member = tick % SLICES; member < members.length; member += SLICES) {
      for (const [index, name] of NAMES.entries()) {
        call(members[member].registry.get(name), index < down, counts);
      }
    }
    await pause(Math.max(0, start + ((tick + 1) * PERIOD) / SLICES - machineTime()));
  }
  return counts;
}

function call(circuit, isDown, counts) {
  counts.calls++;
  const dependency = () => {
    if (!isDown) return;
    counts.wasted++;
    throw FAILURE;
  };
  circuit.execute(dependency, { fallback: () => {} });
}

async function phase(bed, members, down) {
  let counts;
  const { requests, changes, cpu } = await traffic(bed.redis, async () => {
    counts = await load(members, down);
  });
  const errors = sum(members.map((member) => eventsOf(member, 'error').length));
  for (const member of members) member.events.length = 0;
  for (const name of NAMES.slice(0, down)) {
    members[0].close(name);
    await bed.reach(members, 'closed', name);
  }
  return [down, counts.calls, counts.wasted, requests, changes, cpu, errors].map((it) =>
    figure(it),
  );
}

async function commandSpread(members, names, runs) {
  const ms = await repeat(runs, async (run) => {
    const [type, command] = run % 2 ? ['closed', 'close'] : ['opened', 'isolate'];
    const act = () => names.forEach((name) => members[0][command](name));
    return spread(await announcements(members, type, act, names.length));
  });
  return [`${names.length}`, `${runs}`, figure(median(ms), 1), figure(Math.max(...ms), 1)];
}

/** 200 registries with 100 circuits each, on default options. One thread does the work of all. */
export async function scale() {
  await Testbed.run('ioredis', async (bed) => {
    const members = await bed.members(REGISTRIES);
    for (const { registry } of members) for (const name of NAMES) registry.circuit(name);
    const title = `${REGISTRIES} registries with ${NAMES.length} circuits`;

    const phases = [];
    for (const down of [0, 1, NAMES.length]) phases.push(await phase(bed, members, down));
    printTable(
      `${title}, two calls a second to each, for ${PHASE / 1000} s`,
      ['origins down', 'calls', 'wasted', 'requests', 'changes', 'Redis CPU, ms', 'errors'],
      phases,
    );
    printTable(
      `${title}: milliseconds for a command to reach all`,
      ['circuits', 'runs', 'median', 'worst'],
      [await commandSpread(members, NAMES.slice(0, 1), 50), await commandSpread(members, NAMES, 6)],
    );
  });
}
