// Real clients as they come. Each takes an origin on loopback, and sends one request there.
import { createRequire } from 'node:module';
import { ListTablesCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import axios from 'axios';
import got from 'got';
import { HttpsProxyAgent } from 'https-proxy-agent';
import ky from 'ky';
import OpenAI from 'openai';
import Stripe from 'stripe';
import superagent from 'superagent';
import * as undici from 'undici';

/** Version 5, which axios brings, has an `addRequest` of its own. */
const OldProxyAgent = createRequire(import.meta.resolve('axios'))('https-proxy-agent');

const credentials = { accessKeyId: 'test', secretAccessKey: 'test' };

export const CLIENTS = {
  axios: (url) => axios.post(url, { id: 1 }),
  got: (url) => got.post(url, { json: { id: 1 } }),
  ky: (url) => ky.post(url, { json: { id: 1 } }).json(),
  superagent: (url) => superagent.post(url).send({ id: 1 }),
  'undici.request': async (url) => (await undici.request(url)).body.json(),
  'the AWS SDK': (endpoint) =>
    new DynamoDBClient({
      endpoint,
      credentials,
      region: 'eu-west-1',
      maxAttempts: 1,
      defaultsMode: 'standard',
    }).send(new ListTablesCommand()),
  Stripe(url) {
    const { hostname: host, port, protocol } = new URL(url);
    const options = { host, port, protocol: protocol.slice(0, -1), maxNetworkRetries: 0 };
    return new Stripe('sk_test_1', options).customers.retrieve('cus_1');
  },
  OpenAI: (baseURL) =>
    new OpenAI({ baseURL, apiKey: 'test', maxRetries: 0 }).models.retrieve('one'),
};

export const throughProxy = (proxy) => ({
  'got with a proxy agent': (url) =>
    got.post(url, { agent: { https: new HttpsProxyAgent(proxy) } }),
  'axios with an old proxy agent': (url) =>
    axios.get(url, { httpsAgent: new OldProxyAgent(proxy), proxy: false }),
  "fetch with undici's ProxyAgent": async (url) =>
    (await fetch(url, { dispatcher: new undici.ProxyAgent(proxy) })).json(),
});

/** Each gives up after 200 ms, by a timer of its own. */
export const IMPATIENT = {
  axios: (url) => axios.get(url, { timeout: 200 }),
  got: (url) => got.post(url, { timeout: { request: 200 } }),
  superagent: (url) => superagent.get(url).timeout(200),
  Stripe(url) {
    const { hostname: host, port } = new URL(url);
    const options = { host, port, protocol: 'http', maxNetworkRetries: 0, timeout: 200 };
    return new Stripe('sk_test_1', options).customers.retrieve('cus_1');
  },
  ky: (url) => ky.post(url, { timeout: 200 }),
};
