import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { hasRedis } from '../../../redis/support/redis-server.cjs';

type Row = { name: string; expected: string; got: string; lastHandled?: string };

/** Each is a module beside this one, which makes real libraries fail and says what should follow. */
const GROUPS = [
  'http-clients',
  'sdks',
  'rpc',
  'words',
  'results',
  'validators',
  'frameworks',
  'postgres',
];
if (hasRedis()) GROUPS.push('redis');

let groups: Record<string, Row[]>;

beforeAll(async () => {
  // The low limit lets the process run out of file descriptors quickly.
  const { stdout } = await promisify(execFile)(
    'sh',
    ['-c', 'ulimit -n 1024 && exec "$@"', 'sh', process.execPath, 'main.mjs', ...GROUPS],
    { cwd: __dirname, env: { PATH: process.env.PATH }, timeout: 110_000 },
  );
  groups = JSON.parse(stdout);
}, 120_000);

describe.each(GROUPS)('the real errors of %s', (group) => {
  it('get the right verdicts with no options', () => {
    const column = (key: keyof Row) => groups[group].map((row) => `${row.name}: ${row[key]}`);
    expect(groups[group].length).toBeGreaterThan(10);
    expect(column('got')).toEqual(column('expected'));
  });
});

it('no real error leaves what a user typed in lastHandled', () => {
  const descriptions = Object.values(groups).flatMap((rows) => rows.map((row) => row.lastHandled));
  expect(descriptions).toContain('QueryFailedError 57P01');
  expect(descriptions.join()).not.toMatch(/secret|127\.0/);
});
