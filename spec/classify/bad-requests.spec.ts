import { $fetch, OriginCircuit } from 'ofetch-breaker';
import { rejection } from '../support/rejection';
import { TestServer } from '../support/test-server';

it.each<[string, (url: string) => Promise<unknown>]>([
  ['a header that is not Latin-1', (url) => fetch(url, { headers: { name: '日本' } })],
  ['the same through $fetch', (url) => $fetch(url, { headers: { name: '日本' } })],
  ['a line break in a header', (url) => fetch(url, { headers: { name: 'a\nb' } })],
  ['a bad header name', (url) => fetch(url, { headers: { 'a b': 'c' } })],
  ['a GET with a body', (url) => fetch(url, { body: 'text' })],
  ['a URL with credentials', (url) => fetch(url.replace('//', '//user:password@'))],
])('a function whose request is never sent, for %s, is ignored', async (_, send) => {
  const [server, circuit] = [await TestServer.start(200), new OriginCircuit()];
  await rejection(circuit.execute(() => send(server.url)));
  expect([server.hits, circuit.snapshot().totals]).toMatchObject([0, { ignored: 1, failure: 0 }]);
});
