import { library } from '../../library.mjs';
import { task } from '../dependency.mjs';
import { cockatielBreaker, opossumBreaker } from '../peers.mjs';
import { http, usersAt } from './http-contenders.mjs';

const { OriginCircuit } = library;

const held = (make, run) => () => {
  const circuits = [];
  return (i) => run((circuits[i] ??= make()));
};
const execute = (circuit) => circuit.execute(task);

const bareCircuits = {
  ours: held(() => new OriginCircuit(), execute),
  cockatiel: held(cockatielBreaker, execute),
  opossum: held(
    () => opossumBreaker(task),
    (breaker) => breaker.fire(),
  ),
};
const origins = http({ url: usersAt, config: { retry: 0 } });

/** The heap that each of 10,000 circuits holds once it has served calls. */
export const memory = [
  { name: 'heap for each circuit', isHeadline: true, budget: 0.5, ...bareCircuits },
  { name: "heap for each of a client's origins", isHeadline: true, ...origins },
  {
    name: 'heap for each circuit, with a 30 s window',
    ours: held(() => new OriginCircuit({ samplingDuration: 30_000 }), execute),
    cockatiel: held(() => cockatielBreaker({ duration: 30_000 }), execute),
  },
  { name: 'heap for each circuit, after a failure', failures: 1, ...bareCircuits },
  { name: "heap for each of a client's origins, after a failure", failures: 1, ...origins },
].map((scenario) => ({ ...scenario, bare: undefined, heap: true, circuits: 10_000 }));
