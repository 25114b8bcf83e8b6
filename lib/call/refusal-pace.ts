// A refusal settles in microtasks. In a loop of refused calls no timer or socket would ever run again, not even
// the one that has the probe's answer. So a long run of refusals stops now and then for a turn of the event loop.
import { monotonicClock } from '../support/clock';
import { fromNode } from '../support/values';

/** This many refusals in a row never wait, and all but the last start no timer. */
const FEW = 8;
/** For how many milliseconds the rest may then hold the event loop. */
const MAX_HOLD = 10;
/** Ends a run where the clock stands still while code runs, as on workerd. */
const MAX_RUN = 1000;

const ownTimeout = setTimeout;
/** Calls back in a later turn. Fake timers replace the globals, and leave this one real. */
const inRealTurn = (fromNode('timers', 'setImmediate') ?? ownTimeout) as (then: () => void) => void;

/** The refusals since the event loop was last seen to turn. */
let latest = { refusals: 0, since: 0 };

/** Notes a refusal. If that should wait for a turn of the event loop, gives the promise of one. */
export function paceRefusal(): Promise<void> | undefined {
  const run = latest;
  const end = (): unknown => run === latest && (latest = { refusals: 0, since: 0 });
  if (++run.refusals < FEW) return undefined;
  if (run.refusals === FEW) {
    run.since = monotonicClock.now();
    inRealTurn(end);
  }
  if (run.refusals < MAX_RUN && monotonicClock.now() - run.since < MAX_HOLD) return undefined;
  return new Promise((resolve) => {
    const turned = (): void => {
      clearTimeout(timer);
      end();
      resolve();
    };
    // A simulation runs its own timers, and never lets the event loop turn. Node's would not do: it runs
    // those that fall due one after another, and reads no socket in between.
    const timer = setTimeout === ownTimeout ? undefined : setTimeout(turned);
    inRealTurn(turned);
  });
}
