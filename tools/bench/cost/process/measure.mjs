import { mean, median } from '../../statistics.mjs';
import { Child } from '../child.mjs';
import { TRANSPORTS } from './transports.mjs';

const CONTENDERS = ['bare', 'control', 'ours'];
const WARM_UP = 10_000;
const ROUNDS = 60;
const REQUESTS = 200;

/** Each transport under two loads. */
export const wholeProcess = Object.keys(TRANSPORTS).flatMap((transport) =>
  [1, 32].map((inFlight) => ({
    name: `\`protectProcess()\`, \`${transport}\`, ${inFlight} in flight`,
    measure: (heats = 3) => measure(transport, inFlight, heats),
  })),
);

/** Two processes that run the same code differ, so there are several heats. */
async function measure(transport, inFlight, heatCount) {
  const heats = [];
  while (heats.length < heatCount) heats.push(await heat(transport, inFlight));
  const shareOf = (name) =>
    mean(heats.map((rounds) => median(rounds.map((it) => it.bare / it[name]))));
  return {
    perSecond: (1000 * REQUESTS) / median(heats.flat().map(({ bare }) => bare)),
    share: Object.fromEntries(CONTENDERS.map((name) => [name, shareOf(name)])),
  };
}

/** The guard changes a whole process, so each contender has its own. They take turns at one server. */
async function heat(transport, inFlight) {
  const server = new Child('server.mjs');
  const url = await server.ask();
  const senders = [];
  for (const name of CONTENDERS) {
    const child = new Child('process/sender.mjs', [transport, name, url, inFlight]);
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
