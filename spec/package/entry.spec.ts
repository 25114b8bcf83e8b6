import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { dependencies, name, peerDependencies } from '../../package.json';
import { install, type Consumer } from './support/install';

describe('the package, installed with nothing beside it', () => {
  let consumer: Consumer;

  beforeAll(async () => {
    consumer = await install();
  });

  it('brings none of its optional peers', async () => {
    const installed = await readdir(join(consumer.dir, 'node_modules'));
    expect(installed).toEqual(expect.arrayContaining([name, ...Object.keys(dependencies)]));
    for (const peer of Object.keys(peerDependencies)) {
      expect(installed).not.toContain(peer.split('/')[0]);
    }
  });

  it('has the same exports through import and through require', async () => {
    const names = async (load: string) => {
      const script = `Promise.resolve(${load}).then((m) => console.log(Object.keys(m).join(' ')))`;
      return (await consumer.node('--eval', script)).trim().split(' ').sort();
    };
    const imported = await names(`import('${name}')`);
    expect(imported).toContain('ResilientFetchClient');
    expect(await names(`require('${name}')`)).toEqual(imported);
  });

  it('works without the APIs that React Native or an older workerd lacks', async () => {
    await consumer.copy(join(__dirname, 'fixtures'));
    const ends = JSON.parse(await consumer.node('older-runtime.mjs'));
    expect(ends).toEqual([
      'up',
      ...Array(5).fill('FetchError'),
      'BrokenCircuitError',
      'first',
      'TimeoutError',
      'quoted',
    ]);
  });
});
