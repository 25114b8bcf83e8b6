import { errors, scenario, until } from './support/scenario';

const KINDS = ['ioredis', 'ioredis-5', 'node-redis', 'node-redis-5'].map((it) => `${it} sentinel`);

async function failOver(bed, how: 'kill' | 'freeze', clientOptions = {}) {
  const members = await bed.members(2, { clientOptions });
  members[0].isolate('before');
  await bed.reach(members, 'isolated', 'before');

  await bed.redis[how]();
  await until(async () => (await bed.replica.send('ROLE'))[0] === 'master');
  members[1].isolate('after');
  await bed.reach(members, 'isolated', 'after');
  await bed.quiesce(members);

  const listed = await members[0].fleet.list();
  expect(listed.map(({ name }) => name)).toEqual(expect.arrayContaining(['before', 'after']));
  for (const message of members.flatMap(errors))
    expect(message).toContain('circuits decide locally');
}

describe('when Sentinel promotes a replica', () => {
  scenario.with(...KINDS)('the fleet carries on from a master that died', (bed) =>
    failOver(bed, 'kill'),
  );

  scenario.with('ioredis sentinel')('it leaves a frozen master, given failoverDetector', (bed) =>
    failOver(bed, 'freeze', { failoverDetector: true }),
  );
});
