import { parseArgs } from 'node:util';
import { DEFAULT_PREFIX } from '../redis/redis-fleet';
import { CIRCUIT_NAME } from '../support/rules';

export const USAGE = `Usage: ofetch-breaker <command> [options]

  status           List the circuits that are isolated or in a fleet-wide outage
  isolate <name>   Have every process refuse this circuit's calls, until close
  close <name>     End the circuit's isolation or break in every process

  --redis <url>    The fleet's Redis. Default: the variable REDIS_URL
  --prefix <text>  The fleet's prefix. Default: ${DEFAULT_PREFIX}
  --json           Print JSON
  --watch          With status: keep printing as things change`;

const OPTIONS = {
  redis: { type: 'string' },
  prefix: { type: 'string', default: DEFAULT_PREFIX },
  json: { type: 'boolean', default: false },
  watch: { type: 'boolean', default: false },
  help: { type: 'boolean', short: 'h' },
} as const;

/** What the command was asked to do. */
export type Request = { url: URL; prefix: string; json: boolean } & (
  { command: 'status'; watch: boolean } | { command: 'isolate' | 'close'; name: string }
);

/** The arguments are wrong. Its message quotes no value, since a misplaced one may be a URL with a password. */
export class UsageError extends Error {}

/** Gives nothing if help was asked for. */
export function parseRequest(args: string[], defaultUrl: string | undefined): Request | undefined {
  const { values, positionals } = parse(args);
  if (values.help) return undefined;
  const { redis = defaultUrl, prefix, json, watch } = values;
  const [command, name, ...others] = positionals;
  const [isName, aName] = CIRCUIT_NAME;

  if (!isName(prefix)) throw new UsageError(`--prefix must be ${aName}`);
  if (command === 'status' && positionals.length > 1) throw new UsageError('status takes no name');
  if (command === 'status') return { command, watch, url: redisUrl(redis), prefix, json };
  if (command !== 'isolate' && command !== 'close') {
    throw new UsageError('The command must be status, isolate or close');
  }
  if (others.length || !isName(name)) throw new UsageError(`${command} takes one name, ${aName}`);
  if (watch) throw new UsageError('--watch goes with status only');
  // It would be stored and shown, password and all.
  if (/^rediss?:/i.test(name)) throw new UsageError('A Redis URL goes after --redis');
  return { command, name, url: redisUrl(redis), prefix, json };
}

type Parsed = ReturnType<typeof parseArgs<{ options: typeof OPTIONS; allowPositionals: true }>>;

function parse(args: string[]): Parsed {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    throw new UsageError((error as Error).message.replace(/redis(s?):\S*/g, 'redis$1://…'));
  }
}

/** There is no default, so that a command never goes to a Redis that nobody named. */
function redisUrl(text: string | undefined): URL {
  if (!text) throw new UsageError('Say where Redis is, with --redis <url> or REDIS_URL');
  if (/^rediss?:\/\/./.test(text) && URL.canParse(text)) return new URL(text);
  const form = 'redis[s]://[user:password@]host[:port][/db]';
  throw new UsageError(`The Redis URL must have the form ${form}`);
}
