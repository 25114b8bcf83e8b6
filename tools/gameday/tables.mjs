import { mark, printTable } from '../bench/report.mjs';
import { quantile } from '../bench/statistics.mjs';
import { ARMS } from './arms.mjs';

/** The share of each other arm's timely successes that ours should keep. */
const TARGET = 0.9;
/** An arm has recovered at the first timely call from which, for this many seconds, this share is. */
const RECOVERED = { seconds: 5, share: 0.95 };

const isTimely = ({ latency, timely }) => latency <= timely;
const whole = (value) => Math.round(value).toLocaleString('en');
const duration = (ms) => (ms < 1000 ? `${whole(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

function timeToRecover({ mended, end }, calls) {
  if (mended === undefined) return '';
  const first = calls.find((call, index) => {
    if (call.at < mended || call.at + RECOVERED.seconds > end || !isTimely(call)) return false;
    let [count, timely] = [0, 0];
    while (calls[index + count]?.at < call.at + RECOVERED.seconds) {
      if (isTimely(calls[index + count++])) timely++;
    }
    return timely >= RECOVERED.share * count;
  });
  return first ? `${(first.at - mended).toFixed(1)} s` : `over ${end - mended} s`;
}

/** An arm's figures, over the calls from the start of the trouble on. */
function summarize(scenario, recording) {
  const calls = recording.calls.filter(({ at }) => at >= scenario.start);
  const latencies = calls.map(({ latency }) => latency).filter((it) => it !== undefined);
  const timely = calls.filter(isTimely).length;
  return {
    timely,
    cells: [
      ...[calls.length, latencies.length, timely].map(whole),
      ...[0.5, 0.99].map((share) => (latencies.length ? duration(quantile(latencies, share)) : '')),
      whole(recording.mostInFlight),
      timeToRecover(scenario, calls),
    ],
  };
}

/** Prints every arm's figures, and whether ours kept up with the other two. */
export function printResults(scenarios, results) {
  const summaries = scenarios.map((it, index) => results[index].map((arm) => summarize(it, arm)));
  printTable(
    'From the start of the trouble on',
    [
      'scenario',
      'arm',
      'calls',
      'successes',
      'timely',
      'median',
      'p99',
      'most in flight',
      'recovery',
    ],
    scenarios.flatMap(({ name }, index) =>
      summaries[index].map(({ cells }, arm) => [arm === 0 ? name : '', ARMS[arm].name, ...cells]),
    ),
  );
  printTable(
    'The timely successes of ours',
    ['scenario', "of no breaker's", "of cockatiel's", `${100 * TARGET}% of both`],
    scenarios.map(({ name }, index) => {
      const [none, ours, peer] = summaries[index].map(({ timely }) => timely);
      const shareOf = (other) =>
        other ? `${whole(Math.floor((100 * ours) / other))}%` : 'it had none';
      return [name, shareOf(none), shareOf(peer), mark(ours >= TARGET * Math.max(none, peer))];
    }),
  );
}
