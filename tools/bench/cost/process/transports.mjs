import { get } from 'node:http';
import { json } from 'node:stream/consumers';

/** For each transport that `protectProcess()` guards, what makes a function that gets JSON from a URL. */
export const TRANSPORTS = {
  fetch: () => async (url) => (await fetch(url)).json(),
  async 'undici.request'() {
    const { request } = await import('undici');
    return async (url) => (await request(url)).body.json();
  },
  'node:http': () => (url) =>
    new Promise((resolve, reject) => get(url, resolve).on('error', reject)).then(json),
};
