#!/usr/bin/env node
import { parseRequest, USAGE, UsageError } from './request';
import { complain, serve } from './serve';

/** Resolves to the exit code. */
async function main(): Promise<number> {
  try {
    const request = parseRequest(process.argv.slice(2), process.env.REDIS_URL);
    if (request) await serve(request);
    else console.log(USAGE);
    return 0;
  } catch (error) {
    complain(error, error instanceof UsageError ? `\n\n${USAGE}` : '');
    return error instanceof UsageError ? 2 : 1;
  }
}

const { stdout, stderr } = process;
// The reader of `status --watch | head` has had enough.
stdout.on('error', () => process.exit());
// A client that never got an answer may hold its socket for good. Output is flushed first.
void main().then((code) => stdout.write('', () => stderr.write('', () => process.exit(code))));
