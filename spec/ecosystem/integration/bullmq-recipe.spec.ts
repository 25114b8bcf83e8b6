import { Queue, type Worker } from 'bullmq';
import { defaultRegistry, ManualClock, type OriginCircuit } from 'ofetch-breaker';
import { hasRedis, RedisServer } from '../../redis/support/redis-server.cjs';
import { until } from '../../redis/support/until.cjs';
import { statusError } from '../../support/circuit-rig';
import { examples, runExample } from '../../support/doc-example';

(hasRedis() ? describe : describe.skip)('the recipe for a BullMQ worker', () => {
  const clock = new ManualClock();
  let redis: RedisServer;
  let queue: Queue;
  let worker: Worker;
  let circuit: OriginCircuit;
  let delivered: number[];
  /** What the mail service throws for a job, if anything. */
  let faultOf: (id: number) => unknown;

  beforeEach(async () => {
    redis = await RedisServer.start();
    const connection = { host: '127.0.0.1', port: redis.port };
    const send = async ({ id }: { id: number }) => {
      await new Promise(setImmediate);
      const fault = faultOf(id);
      if (fault) throw fault;
      delivered.push(id);
    };
    [delivered, faultOf] = [[], () => undefined];
    defaultRegistry.configure({ clock });
    circuit = defaultRegistry.circuit('mail');
    queue = new Queue('mail', { connection });
    ({ worker } = runExample(examples('recipes.md', 'A BullMQ worker')[0], { connection, send }));
  });

  afterEach(async () => {
    await Promise.all([worker.close(), queue.close()]);
    await redis.stop();
    defaultRegistry.delete('mail');
  });

  /** Each job has one attempt, so one that loses it has failed for good. */
  const add = (count: number, first = 0) =>
    queue.addBulk(
      Array.from({ length: count }, (_, at) => ({ name: 'mail', data: { id: first + at } })),
    );

  /** Lets a second pass for the circuit and for the jobs that were put back, until `isDone`. */
  const pass = (isDone: () => unknown) =>
    until(async () => {
      clock.advance(1000);
      await queue.promoteJobs();
      return isDone();
    });

  async function expectDelivered(count: number) {
    await pass(async () => (await queue.getJobCountByTypes('completed', 'failed')) === count);
    expect(await queue.getFailedCount()).toBe(0);
    expect(delivered.sort((a, b) => a - b)).toEqual([...Array(count).keys()]);
  }

  it.each([1, 100])('delivers all of %i jobs after an outage with twenty probes', async (count) => {
    faultOf = () => statusError(503);
    let probes = 0;
    const off = defaultRegistry.on('halfOpened', () => probes++);
    await add(count);
    await pass(async () => probes >= 20 || (await queue.getFailedCount()) > 0);
    off();
    faultOf = () => undefined;
    await expectDelivered(count);
    expect(circuit.snapshot().totals.refused).toBe(0);
  });

  it('sends nothing during an isolation, and everything after it', async () => {
    circuit.isolate();
    await add(100);
    await pass(async () => (await queue.getActiveCount()) === 10);
    expect(delivered).toEqual([]);
    circuit.close();
    await expectDelivered(100);
  });

  it('closes during an isolation, and leaves its jobs in the queue', async () => {
    circuit.isolate();
    await add(20);
    await until(async () => (await queue.getActiveCount()) === 10);
    await worker.close();
    expect(await queue.getJobCountByTypes('waiting', 'delayed')).toBe(20);
  });

  it.each([400, 500])(
    'fails a job that always gets a %i while others are delivered',
    async (status) => {
      faultOf = (id) => id === 0 && statusError(status);
      let added = 0;
      await pass(async () => {
        await add(3, 3 * added++);
        return queue.getFailedCount();
      });
      expect((await queue.getFailed()).map(({ data }) => data)).toEqual([{ id: 0 }]);
    },
  );
});
