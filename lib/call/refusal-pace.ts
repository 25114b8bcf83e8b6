// A refusal settles in microtasks. In a loop of refused calls no timer or socket would ever run again, not even
// the one that has the probe's answer. So a long run of refusals stops now and then for a turn of the event loop.
import { monotonicClock } from '../support/clock';

/** This many refusals in a row never wait, and all but the last start no timer. */
const FEW = 8;
/** For how many milliseconds the rest may then hold the event loop. */
const MAX_HOLD = 10;
/** Ends a run where the clock stands still while code runs, as on workerd. */
const MAX_RUN = 1000;

type Schedule = (then: () => void) => unknown;

interface Runtime {
  process?: { getBuiltinModule?(id: string): { setImmediate: Schedule } | undefined };
}

const ownTimeout = setTimeout;

/** Calls back in a later turn. Fake timers replace the globals, and leave this one real. */
const inRealTurn: Schedule =
  (globalThis as Runtime).process?.getBuiltinModule?.('node:timers')?.setImmediate ?? ownTimeout;

/** The refusals since the event loop was last seen to turn. */
let latest = { refusals: 0, since: 0 };

/** Notes a refusal. If that should wait for a turn of the event loop, gives the promise of one. */
export function paceRefusal(): Promise<void> | undefined {
  const run = latest;
  if (++run.refusals < FEW) return undefined;
  if (run.refusals === FEW) {
    run.since = monotonicClock.now();
    inRealTurn(end.bind(undefined, run));
  }
  if (run.refusals < MAX_RUN && monotonicClock.now() - run.since < MAX_HOLD) return undefined;
  return new Promise((resolve) => {
    const turned = (): void => {
      clearTimeout(timer);
      end(run);
      resolve();
    };
    // A simulation runs its own timers, and never lets the event loop turn. Node's would not do: it runs
    // those that fall due one after another, and reads no socket in between.
    const timer = setTimeout === ownTimeout ? undefined : setTimeout(turned);
    inRealTurn(turned);
  });
}

function end(run: typeof latest): void {
  if (run === latest) latest = { refusals: 0, since: 0 };
}
