import { pool, type Origin, type Simulation } from './simulation';

/** A healthy origin, and callers who keep calling it for so many seconds. */
export interface Traffic {
  /** What was drawn, for the message of a spec that fails. */
  drawn: Record<string, unknown>;
  origin: Origin;
  run(seconds: number): Promise<unknown>;
}

/** A number between two others, with each order of magnitude as likely. */
export const logUniform = ({ random }: Simulation, low: number, high: number) =>
  low * (high / low) ** random();

type Shape = (sim: Simulation, call: (path?: string) => Promise<unknown>) => Traffic;

const steadily = (sim: Simulation, rate: number, call: () => unknown) => (seconds: number) =>
  sim.traffic({ rate, seconds, arrivals: 'Poisson' }, call);

/** Callers who each wait for an answer, up to a minute, and then pause. */
const inLoops =
  (sim: Simulation, callers: number, pause: number, call: () => Promise<unknown>) =>
  (seconds: number) => {
    const end = sim.now + seconds * 1000;
    const loop = async () => {
      while (sim.now < end) {
        await sim.sleep(2 * pause * sim.random());
        await Promise.race([call(), sim.sleep(60_000)]);
      }
    };
    for (let caller = 0; caller < callers; caller++) void loop();
    return sim.sleep(seconds * 1000);
  };

/** Kinds of traffic in which nothing is wrong. Each draws its details from the simulation's seed. */
export const SHAPES = {
  steady(sim, call) {
    const drawn = { rate: logUniform(sim, 0.3, 20), latency: logUniform(sim, 5, 2000) };
    return {
      drawn,
      origin: () => sim.ok(drawn.latency),
      run: steadily(sim, drawn.rate, () => call()),
    };
  },
  'batches through a pool'(sim, call) {
    const [size, workers, gap] = [
      logUniform(sim, 10, 80),
      Math.ceil(logUniform(sim, 1, 10)),
      logUniform(sim, 3, 30),
    ];
    // The pool is busy for up to three quarters of the time.
    const work = (logUniform(sim, 0.1, 0.75) * gap * 1000 * workers) / size;
    const batch = () => Array.from({ length: size }, () => call());
    return {
      drawn: { size, workers, gap, work },
      origin: pool(workers, () => sim.ok(work).after),
      run: (seconds) => sim.traffic({ rate: 1 / gap, seconds }, batch),
    };
  },
  workers(sim, call) {
    const drawn = { workers: logUniform(sim, 2, 12), latency: logUniform(sim, 200, 8000) };
    return {
      drawn,
      origin: () => sim.ok(drawn.latency),
      run: inLoops(sim, drawn.workers, 300, () => call()),
    };
  },
  'long polls'(sim, call) {
    const drawn = {
      polls: logUniform(sim, 2, 40),
      held: logUniform(sim, 10_000, 45_000),
      rate: logUniform(sim, 0.3, 10),
    };
    const polls = inLoops(sim, drawn.polls, 500, () => call('/poll'));
    return {
      drawn,
      origin: ({ path }) => sim.ok(path === '/poll' ? drawn.held : 50),
      run: (seconds) =>
        Promise.all([polls(seconds), steadily(sim, drawn.rate, () => call())(seconds)]),
    };
  },
  'a heavy tail'(sim, call) {
    const drawn = {
      rate: logUniform(sim, 0.3, 20),
      least: logUniform(sim, 20, 2000),
      power: logUniform(sim, 0.8, 2),
    };
    const latency = () =>
      Math.min(drawn.least / (1 - sim.originRandom()) ** (1 / drawn.power), 120_000);
    return {
      drawn,
      origin: () => ({ status: 200, after: latency() }),
      run: steadily(sim, drawn.rate, () => call()),
    };
  },
} satisfies Record<string, Shape>;

/** One of `SHAPES`, through the client for even seeds and through `execute()` for odd ones. */
export function trafficOf(sim: Simulation, shape: keyof typeof SHAPES, seed: number): Traffic {
  const traffic = SHAPES[shape](sim, (path) => (seed % 2 ? sim.execute(path) : sim.call(path)));
  sim.origin = traffic.origin;
  return traffic;
}
