import { DynamicServerError } from 'next/dist/client/components/hooks-server-context.js';
import { StaticGenBailoutError } from 'next/dist/client/components/static-generation-bailout.js';
import { makeHangingPromise } from 'next/dist/server/dynamic-rendering-utils.js';
import { BailoutToCSRError } from 'next/dist/shared/lib/lazy-dynamic/bailout-to-csr.js';
import { notFound } from 'next/dist/client/components/not-found.js';
import { permanentRedirect, redirect } from 'next/dist/client/components/redirect.js';
import { TYPED } from './servers.mjs';

const CONTROL_FLOW = {
  'redirect()': () => redirect(`/${TYPED}`),
  'permanentRedirect()': () => permanentRedirect(`/${TYPED}`),
  'notFound()': notFound,
  'dynamic usage': () => Promise.reject(new DynamicServerError('cookies')),
  'a bail-out of static generation': () => Promise.reject(new StaticGenBailoutError()),
  'a bail-out to the client': () => Promise.reject(new BailoutToCSRError('useSearchParams')),
  'the end of a prerender': () => makeHangingPromise(AbortSignal.abort(), '/', 'cookies'),
};

export default async function (check) {
  for (const [name, leave] of Object.entries(CONTROL_FLOW)) {
    await check(`Next: ${name}`, 'never asked', leave);
    await check(`Next: ${name}, as the cause of a 500`, 'never asked', async () => {
      try {
        await leave();
      } catch (cause) {
        throw Object.assign(new Error('failed', { cause }), { status: 500 });
      }
    });
  }
}
