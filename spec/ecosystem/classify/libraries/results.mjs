// Clients that return their errors.
import { createClient } from '@supabase/supabase-js';
import { cleanEnv, str } from 'envalid';
import { err, ok, ResultAsync } from 'neverthrow';
import createFetchClient from 'openapi-fetch';
import { WebSocket } from 'undici';
import { z } from 'zod';
import { answering, resetting, silent, TYPED } from './servers.mjs';

const json = (status, body, headers) => answering(status, headers, JSON.stringify(body));
const supabase = (url) => createClient(url, 'dummy', { realtime: { transport: WebSocket } });
const insert = (url) => supabase(url).from('users').insert({ email: TYPED });

export default async function (check) {
  const [reset, hung] = [await resetting(), await silent()];

  for (const [ending, status, code] of [
    ['answer', 409, '23505'],
    ['answer', 403, '42501'],
    ['answer', 400, 'P0001'],
    ['answer', 406, 'PGRST116'],
    ['failure', 503, 'PGRST000'],
    ['failure', 503, '53300'],
  ]) {
    const url = await json(status, { code, details: null, hint: null, message: TYPED });
    await check(`Supabase: ${code}`, ending, () => insert(url));
    await check(`Supabase, throwing: ${code}`, ending, () => insert(url).throwOnError());
    await check(`Supabase, rethrown: ${code}`, ending, async () => {
      throw (await insert(url)).error;
    });
  }
  await check('Supabase: rows', 'answer', async () => insert(await json(201, [])));
  await check('Supabase: a reset', 'failure', () => insert(reset));
  await check('Supabase: AbortSignal.timeout', 'timeout', () =>
    insert(hung).abortSignal(AbortSignal.timeout(20)),
  );

  for (const [what, ending, url] of [
    ['400', 'answer', await answering(400)],
    ['503', 'failure', await answering(503)],
    ['an empty 502', 'failure', await answering(502, { 'content-length': 0 }, '')],
    ['a reset', 'failure', reset],
  ]) {
    const { auth, storage, functions } = supabase(url);
    await check(`Supabase Auth: ${what}`, ending, () =>
      auth.signInWithPassword({ email: 'ann@a.test', password: TYPED }),
    );
    await check(`Supabase Storage: ${what}`, ending, () => storage.from('files').list());
    await check(`Supabase Functions: ${what}`, ending, () => functions.invoke('any'));
    await check(`openapi-fetch: ${what}`, ending, () =>
      createFetchClient({ baseUrl: url }).GET('/'),
    );
  }
  const baseUrl = await answering(429, { 'retry-after': 30 });
  await check('openapi-fetch: 429', 'failure for 30 s', () =>
    createFetchClient({ baseUrl }).GET('/'),
  );

  const fetched = (...args) => ResultAsync.fromPromise(fetch(...args), (error) => error);
  await check('neverthrow: Ok', 'answer', () => ok(TYPED));
  await check('neverthrow: text', 'answer', () => err('insufficient funds'));
  await check('neverthrow: an unknown error', 'answer', () => err(new Error(TYPED)));
  await check('neverthrow: a reset', 'failure', () => fetched(reset));
  await check('neverthrow: a timeout', 'timeout', () =>
    fetched(hung, { signal: AbortSignal.timeout(20) }),
  );
  await check('neverthrow: an abort', 'cancellation', () =>
    fetched(hung, { signal: AbortSignal.abort() }),
  );
  await check("zod's safeParse", 'answer', () => z.number().safeParse(TYPED));
  await check('envalid', 'answer', () => cleanEnv({ NAME: TYPED }, { NAME: str() }));
}
