#!/usr/bin/env node
import { parseRequest, USAGE, UsageError } from './request';
import { serve } from './serve';

async function main(): Promise<void> {
  const request = parseRequest(process.argv.slice(2), process.env.REDIS_URL);
  if (request) await serve(request);
  else console.log(USAGE);
}

function exit(code: number): void {
  // A client that never got an answer may hold its socket for good. Output is flushed first.
  process.stdout.write('', () => process.stderr.write('', () => process.exit(code)));
}

// The reader of `status --watch | head` has had enough.
process.stdout.on('error', () => process.exit());

main().then(
  () => exit(0),
  (error: unknown) => {
    const isMisuse = error instanceof UsageError;
    console.error(`ofetch-breaker: ${(error as Error).message}${isMisuse ? `\n\n${USAGE}` : ''}`);
    exit(isMisuse ? 2 : 1);
  },
);
