import { mean, median } from '../../statistics.mjs';
import { Child } from '../child.mjs';
import { TRANSPORTS } from './transports.mjs';

const CONTENDERS = ['bare', 'control', 'ours'];
const WARM_UP = 10_000;
const ROUNDS = 60;
const REQUESTS = 200;

/** A load for each transport. Two processes that run the same code differ, so each has several heats. */
export const wholeProcess = Object.keys(TRANSPORTS).map((transport) => ({
  name: `\`protectProcess()\`, \`${transport}\``,
  async measure(heatCount = 5) {
    const heats = [];
    while (heats.length < heatCount) heats.push(await heat(transport));
    const shareOf = (name) =>
      mean(heats.map((rounds) => median(rounds.map((it) => it.bare / it[name]))));
    return {
      perSecond: (1000 * REQUESTS) / median(heats.flat().map(({ bare }) => bare)),
      share: Object.fromEntries(CONTENDERS.map((name) => [name, shareOf(name)])),
    };
  },
}));

/** The guard changes a whole process, so each contender has its own. They take turns at one server. */
async function heat(transport) {
  const server = new Child('server.mjs');
  const url = await server.ask();
  const senders = [];
  for (const name of CONTENDERS) {
    const child = new Child('process/sender.mjs', [transport, name, url]);
    await child.ask();
    await child.ask(WARM_UP);
    senders.push({ name, child });
  }
  const rounds = [];
  while (rounds.length < ROUNDS) {
    const round = {};
    for (const { name, child } of senders) round[name] = await child.ask(REQUESTS);
    rounds.push(round);
    senders.push(senders.shift());
  }
  await Promise.all([...senders.map(({ child }) => child.finish()), server.finish()]);
  return rounds;
}
