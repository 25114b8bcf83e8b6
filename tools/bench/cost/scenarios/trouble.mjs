import { library } from '../../library.mjs';
import { task } from '../dependency.mjs';
import { http, ORIGIN } from './http-contenders.mjs';
import { ours as decorated } from './methods.mjs';

/** The nanoseconds that trouble may add to a call. */
export const TROUBLE_BUDGET = 5000;

/** What sets the failing calls, whose `i` is under 0, apart from the others. */
const tableOf = (i) => (i < 0 ? `broken${i}` : 'orders');

/** An object of `count` strings of `length` characters. */
const fields = (count, length) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => [
      `x-field-${index}`,
      `${index}`.padEnd(length, 'v'),
    ]),
  );

const MANY_TRAITS = fields(15, 100);
const MANY_FIELDS = fields(20, 100);
const LONG_TEXT = 'word '.repeat(20_000);
const LONG_QUERY = `${new URLSearchParams(fields(10, 100))}`;
const LONG_BODY = JSON.stringify({ model: 'large', ...MANY_FIELDS, prompt: LONG_TEXT });

const executing = (traitsOf) => () => {
  const circuit = new library.OriginCircuit();
  return (i) => circuit.execute(task, { traits: traitsOf(i) });
};

const calling = (argumentOf) => () => {
  const find = decorated()();
  return (i) => find(argumentOf(i));
};

const fetching = (url, options) => http({ config: { retry: 0 }, url, options }).ours;

/** Calls that succeed, beside a part that is broken. Here `bare` is ours too, with no trouble. */
export const trouble = Object.entries({
  'trouble: `execute`, one trait': executing((i) => ({ table: tableOf(i) })),
  'trouble: `execute`, 16 traits of 100 B': executing((i) => ({
    table: tableOf(i),
    ...MANY_TRAITS,
  })),
  'trouble: a method, one argument': calling(tableOf),
  'trouble: a method, 22 fields and 100 kB': calling((i) => ({
    table: tableOf(i),
    text: LONG_TEXT,
    ...MANY_FIELDS,
  })),
  'trouble: `fetch`, a short URL': fetching((i) => `${ORIGIN}/${tableOf(i)}/${i}`),
  'trouble: `fetch`, 3 headers and a small JSON body': fetching(
    (i) => `${ORIGIN}/v1/${tableOf(i)}?page=2`,
    (i) => ({
      method: 'POST',
      headers: { authorization: 'Bearer abc', accept: 'application/json', 'x-request-id': `${i}` },
      body: { id: i, model: 'small' },
    }),
  ),
  'trouble: `fetch`, 10 parameters, 20 headers and a 100 kB body': fetching(
    (i) => `${ORIGIN}/v1/${tableOf(i)}?${LONG_QUERY}`,
    () => ({ method: 'POST', headers: MANY_FIELDS, body: LONG_BODY }),
  ),
}).map(([name, setUp]) => ({ name, inTrouble: true, bare: setUp, ours: setUp }));
