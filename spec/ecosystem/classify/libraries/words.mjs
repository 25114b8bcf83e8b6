// Clients whose errors say no in words, or keep a status in a place of their own.
import { ApolloClient, gql, HttpLink, InMemoryCache } from '@apollo/client';
import { DynamoDBClient, ListTablesCommand } from '@aws-sdk/client-dynamodb';
import { initializeApp } from '@firebase/app';
import { connectAuthEmulator, getAuth, signInWithEmailAndPassword } from '@firebase/auth';
import { request as octokit } from '@octokit/request';
import { createTRPCClient, httpLink } from '@trpc/client';
import { initTRPC, TRPCError } from '@trpc/server';
import { createHTTPHandler } from '@trpc/server/adapters/standalone';
import { Client as Urql, fetchExchange } from '@urql/core';
import { request } from 'graphql-request';
import { answering, resetting, serve, TYPED } from './servers.mjs';

const json = (status, body, headers) => answering(status, headers, JSON.stringify(body));

const apollo = (uri, errorPolicy) =>
  new ApolloClient({ link: new HttpLink({ uri }), cache: new InMemoryCache() }).query({
    query: gql('{ user }'),
    errorPolicy,
  });

const GRAPHQL = {
  'graphql-request': (url) => request(url, '{ user }'),
  Apollo: (url) => apollo(url),
  'Apollo, not throwing': (url) => apollo(url, 'all'),
  urql: (url) => new Urql({ url, exchanges: [fetchExchange] }).query('{ user }').toPromise(),
  'a parsed body': async (url) => (await fetch(url)).json(),
};

async function checkGraphQL(check) {
  const coded = (code) => ({ message: TYPED, extensions: { code } });
  for (const [ending, ...errors] of [
    ['answer', coded('BAD_USER_INPUT')],
    ['answer', coded('UNAUTHENTICATED'), coded('FORBIDDEN')],
    ['answer', coded('GRAPHQL_VALIDATION_FAILED')],
    ['answer', coded('constraint-violation')],
    ['answer', { message: TYPED, type: 'NOT_FOUND' }],
    ['failure', { message: TYPED, type: 'RATE_LIMITED' }],
    ['failure', coded('THROTTLED')],
    ['failure', coded('NOT_FOUND'), coded('INTERNAL_SERVER_ERROR')],
  ]) {
    const url = await json(200, { data: { user: null }, errors });
    const codes = errors.map((error) => error.type ?? error.extensions.code);
    for (const [name, query] of Object.entries(GRAPHQL)) {
      await check(`${name}: ${codes}`, ending, () => query(url));
    }
  }
  const reset = await resetting();
  for (const [name, query] of Object.entries(GRAPHQL)) {
    await check(`${name}: a reset`, 'failure', () => query(reset));
  }
  const partial = await json(200, { data: { user: 'Ann' }, errors: [coded('INTERNAL')] });
  await check('urql: an answer in part', 'answer', () => GRAPHQL.urql(partial));
  const uncoded = await json(200, { data: null, errors: [{ message: TYPED }] });
  await check('urql: an error with no code', 'answer', () => GRAPHQL.urql(uncoded));
  await check('Apollo: an error with no code', 'failure', () => apollo(uncoded));
}

async function checkTrpc(check) {
  const t = initTRPC.create();
  const fail = t.procedure.input(String).query(({ input: code }) => {
    throw new TRPCError({ code, message: TYPED });
  });
  const router = t.router({ fail });
  const url = await serve(createHTTPHandler({ router }));
  const client = createTRPCClient({ links: [httpLink({ url })] });
  for (const [ending, ...codes] of [
    ['answer', 'NOT_FOUND', 'UNAUTHORIZED', 'BAD_REQUEST', 'CONFLICT', 'PAYLOAD_TOO_LARGE'],
    ['answer', 'PRECONDITION_FAILED', 'UNPROCESSABLE_CONTENT', 'METHOD_NOT_SUPPORTED'],
    ['failure', 'INTERNAL_SERVER_ERROR', 'BAD_GATEWAY', 'SERVICE_UNAVAILABLE', 'TOO_MANY_REQUESTS'],
  ]) {
    for (const code of codes) {
      await check(`tRPC's client: ${code}`, ending, () => client.fail.query(code));
      await check(`tRPC's caller: ${code}`, ending, () => router.createCaller({}).fail(code));
    }
  }
}

function signIn(url) {
  const auth = getAuth(initializeApp({ apiKey: 'dummy' }, url));
  connectAuthEmulator(auth, url, { disableWarnings: true });
  return signInWithEmailAndPassword(auth, 'ann@a.test', TYPED);
}

const listTables = (endpoint) =>
  new DynamoDBClient({
    endpoint,
    region: 'us-east-1',
    credentials: { accessKeyId: 'dummy', secretAccessKey: 'dummy' },
    defaultsMode: 'standard',
    maxAttempts: 1,
  }).send(new ListTablesCommand({}));

export default async function (check) {
  await checkGraphQL(check);
  await checkTrpc(check);

  for (const [ending, ...messages] of [
    ['answer', 'INVALID_LOGIN_CREDENTIALS', 'INVALID_PASSWORD', 'EMAIL_NOT_FOUND', 'EMAIL_EXISTS'],
    ['answer', 'USER_DISABLED', 'WEAK_PASSWORD', 'CREDENTIAL_TOO_OLD_LOGIN_AGAIN'],
    ['failure', 'TOO_MANY_ATTEMPTS_TRY_LATER', 'INTERNAL_ERROR', 'INVALID_API_KEY'],
  ]) {
    for (const message of messages) {
      const url = await json(400, { error: { message } });
      await check(`Firebase Auth: ${message}`, ending, () => signIn(url));
    }
  }
  await check('Firebase Auth: a reset', 'failure', async () => signIn(await resetting()));

  for (const [ending, type] of [
    ['answer', 'ItemCollectionSizeLimitExceededException'],
    ['answer', 'ConditionalCheckFailedException'],
    ['failure', 'LimitExceededException'],
    ['failure', 'ProvisionedThroughputExceededException'],
  ]) {
    const url = await json(400, { __type: `com.amazonaws.dynamodb.v20120810#${type}` });
    await check(`DynamoDB: ${type}`, ending, () => listTables(url));
  }

  const date = 'Wed, 01 Jan 2031 00:00:00 GMT';
  const spent = {
    date,
    'x-ratelimit-remaining': 0,
    'x-ratelimit-reset': Date.parse(date) / 1000 + 30,
  };
  for (const [what, ending, status, headers] of [
    ['a 403', 'answer', 403, { ...spent, 'x-ratelimit-remaining': 1 }],
    ['a 403 with Retry-After', 'failure for 30 s', 403, { 'retry-after': 30 }],
    ['a 403 with no requests remaining', 'failure for 30 s', 403, spent],
    ['a 404 with no requests remaining', 'answer', 404, spent],
    ['a 409 with Retry-After', 'answer', 409, { 'retry-after': 30 }],
  ]) {
    const baseUrl = await answering(status, headers);
    await check(`Octokit: ${what}`, ending, () => octokit('GET /user', { baseUrl }));
    await check(`fetch: ${what}`, ending, () => fetch(baseUrl));
  }
}
