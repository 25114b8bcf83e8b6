import { peerDependencies, peerDependenciesMeta } from '../../package.json';
import { install } from './support/install';

describe('the optional peers', () => {
  // npm refuses to install beside an optional peer that is out of range. Only "*" takes pre-releases.
  it.each(Object.entries(peerDependencies))('accept any version of %s', (name, range) => {
    expect([range, peerDependenciesMeta[name]]).toEqual(['*', { optional: true }]);
  });

  it.each([
    ['redis 4, ioredis 4 and Nest 10', 'redis@4 ioredis@4 @nestjs/common@10 @nestjs/core@10'],
    ['a part of Nest 10, on its older reflect-metadata', '@nestjs/common@10 reflect-metadata@0.1'],
    ['a pre-release of RxJS', 'rxjs@7.0.0-rc.3'],
  ])('let the package install and load beside %s', async (_what, packages) => {
    const consumer = await install(['--strict-peer-deps', ...packages.split(' ')]);
    const script = "typeof require('ofetch-breaker').$fetch";
    expect(await consumer.node('--print', script)).toBe('function\n');
  });
});
