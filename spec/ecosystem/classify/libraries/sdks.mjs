import { createOpenAI } from '@ai-sdk/openai';
import Anthropic from '@anthropic-ai/sdk';
import { GetObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { generateText } from 'ai';
import OpenAI from 'openai';
import Stripe from 'stripe';
import { answering, cancelled, HOST, resetting, serve, silent, TYPED } from './servers.mjs';

const apiKey = 'dummy';
const prompt = { model: 'any', max_tokens: 1, messages: [{ role: 'user', content: TYPED }] };

const MODELS = {
  OpenAI: (baseURL, options) =>
    new OpenAI({ baseURL, apiKey, maxRetries: 0 }).chat.completions.create(prompt, options),
  Anthropic: (baseURL, options) =>
    new Anthropic({ baseURL, apiKey, maxRetries: 0 }).messages.create(prompt, options),
  'Vercel AI': (baseURL, { signal, timeout, maxRetries = 0 } = {}) =>
    generateText({
      model: createOpenAI({ baseURL, apiKey }).chat('any'),
      prompt: TYPED,
      abortSignal: signal,
      timeout,
      maxRetries,
    }),
};

/** Everything is named, so that the SDK looks nothing up. */
function getObject(endpoint, options, requestHandler) {
  const client = new S3Client({
    endpoint,
    region: 'us-east-1',
    credentials: { accessKeyId: 'dummy', secretAccessKey: 'dummy' },
    defaultsMode: 'standard',
    forcePathStyle: true,
    maxAttempts: 1,
    requestHandler,
  });
  return client.send(new GetObjectCommand({ Bucket: 'files', Key: TYPED }), options);
}

const s3Error = async (status, code) =>
  getObject(await answering(status, {}, `<Error><Code>${code}</Code></Error>`));

function getCustomer(url, options) {
  const address = { host: HOST, port: new URL(url).port, protocol: 'http' };
  const stripe = new Stripe(apiKey, { ...address, maxNetworkRetries: 0, ...options });
  return stripe.customers.retrieve(TYPED);
}

export default async function (check) {
  const [hung, reset, invalid] = await Promise.all([silent(), resetting(), answering(400)]);
  const overloaded = await answering(529, { 'retry-after': '30.0' });
  const limited = await answering(429, { 'retry-after': '50', 'retry-after-ms': '30000' });

  for (const [name, call] of Object.entries(MODELS)) {
    await check(`${name}: 400`, 'answer', () => call(invalid));
    await check(`${name}: 529`, 'failure for 30 s', () => call(overloaded));
    await check(`${name}: 429`, 'failure for 30 s', () => call(limited));
    await check(`${name}: a reset`, 'failure', () => call(reset));
    await check(`${name}: its timeout`, 'timeout', () => call(hung, { timeout: 20 }));
    await check(`${name}: an abort`, 'cancellation', () =>
      cancelled((url, signal) => call(url, { signal })),
    );
  }

  const statuses = [503, 400];
  const retried = await serve((_, response) =>
    response.writeHead(statuses.shift(), { 'retry-after-ms': 1 }).end(),
  );
  await check('Vercel AI: a 400 on a retry', 'answer', () =>
    MODELS['Vercel AI'](retried, { maxRetries: 1 }),
  );

  await check('S3: NoSuchKey', 'answer', () => s3Error(404, 'NoSuchKey'));
  await check('S3: AccessDenied', 'answer', () => s3Error(403, 'AccessDenied'));
  await check('S3: InternalError', 'failure', () => s3Error(500, 'InternalError'));
  await check('S3: SlowDown', 'failure', () => s3Error(503, 'SlowDown'));
  for (const code of [
    'ThrottlingException',
    'RequestLimitExceeded',
    'ProvisionedThroughputExceededException',
    'TooManyRequestsException',
  ]) {
    await check(`AWS: ${code} with status 400`, 'failure', () => s3Error(400, code));
  }
  await check('S3: RequestTimeout with status 400', 'timeout', () =>
    s3Error(400, 'RequestTimeout'),
  );
  await check('S3: a reset', 'failure', () => getObject(reset));
  await check('S3: its timeout', 'timeout', () =>
    getObject(hung, {}, { requestTimeout: 20, throwOnRequestTimeout: true }),
  );
  await check('S3: AbortSignal.timeout', 'timeout', () =>
    getObject(hung, { abortSignal: AbortSignal.timeout(50) }),
  );
  await check('S3: an abort', 'cancellation', () =>
    cancelled((url, abortSignal) => getObject(url, { abortSignal })),
  );

  const stripeError = (status) => answering(status, {}, `{"error":{"message":"${TYPED}"}}`);
  await check('Stripe: 402', 'answer', async () => getCustomer(await stripeError(402)));
  await check('Stripe: 500', 'failure', async () => getCustomer(await stripeError(500)));
  await check('Stripe: its timeout', 'timeout', () => getCustomer(hung, { timeout: 20 }));
}
