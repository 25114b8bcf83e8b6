import { Test } from '@nestjs/testing';
import { defaultRegistry, ManualClock } from 'ofetch-breaker';
import { CircuitBreakerModule } from 'ofetch-breaker/nest';
import pino from 'pino';
import { register } from 'prom-client';
import { connections, scenario, until } from '../../redis/support/scenario';
import { examples, runExample } from '../../support/doc-example';

const recipe = (page: string, heading: string, declared?: Record<string, unknown>) =>
  runExample(examples(page, heading)[0], declared);

const failure = () => Object.assign(new Error('password=hunter2'), { code: 'ECONNRESET' });

function trip(circuit) {
  while (circuit.state === 'closed') circuit.acquire().fail(failure());
}

describe('the recipes of the runbook', () => {
  it('give prom-client the calls, the same at each scrape, and mark a dry run', async () => {
    recipe('monitoring.md', 'Metrics with prom-client');
    const circuit = defaultRegistry.circuit('say "db"');
    circuit.acquire().succeed();
    trip(circuit);
    trip(defaultRegistry.circuit('trial', { observeOnly: true }));

    const scrape = await register.metrics();
    expect(scrape.split('\n')).toEqual(
      expect.arrayContaining([
        String.raw`circuit_breaker_calls_total{circuit="say \"db\"",outcome="success",dry_run=""} 1`,
        String.raw`circuit_breaker_calls_total{circuit="say \"db\"",outcome="failure",dry_run=""} 5`,
        'circuit_breaker_calls_total{circuit="trial",outcome="failure",dry_run="true"} 5',
      ]),
    );
    expect(await register.metrics()).toBe(scrape);
    defaultRegistry.delete(circuit.name);
    expect(await register.metrics()).not.toContain('say');
  });

  it("give pino a line for an outage, its end and a stopped part, with nobody's data", async () => {
    const lines: string[] = [];
    const log = pino({ base: null, timestamp: false }, { write: (it) => void lines.push(it) });
    recipe('operations.md', 'Logs with pino', { log });
    const clock = new ManualClock();
    const circuit = defaultRegistry.circuit('mail', { clock });
    trip(circuit);
    clock.advance(15_000);
    circuit.acquire().fail(failure());
    clock.advance(15_000);
    circuit.acquire().succeed();
    clock.advance(60_000);
    const send = (to: string) =>
      circuit.execute(() => (to === 'ann' ? 'sent' : Promise.reject(failure())), {
        traits: { to },
      });
    for (let round = 0; round < 10; round++) {
      clock.advance(100);
      await send('ann');
      await send('bob').catch(() => {});
    }

    const msg = expect.stringMatching(/^\d calls in a row failed \(Error ECONNRESET\)\.$/);
    expect(lines.map((line) => JSON.parse(line))).toEqual([
      { level: 40, circuit: 'mail', reason: 'failures', msg },
      { level: 30, circuit: 'mail', msg: 'Closed.' },
      { level: 40, circuit: 'mail', part: ['to'], msg },
    ]);
  });

  scenario.once('join a Nest app to the fleet, until it closes', async (bed) => {
    const [operator] = await bed.members(1, { prefix: 'orders' });
    operator.isolate('billing');
    const before = await connections(bed);
    const { FleetService } = recipe('fleet.md', 'In Nest', {
      redisUrl: `redis://127.0.0.1:${bed.redis.port}`,
    });
    const imports = [CircuitBreakerModule.forRoot()];
    const module = await Test.createTestingModule({ imports, providers: [FleetService] }).compile();

    const app = await module.createNestApplication({ logger: false }).init();
    try {
      await until(() => defaultRegistry.circuit('billing').state === 'isolated');
      defaultRegistry.circuit('billing').close();
    } finally {
      await app.close();
    }
    await bed.reach([operator], 'closed', 'billing');
    await until(async () => (await connections(bed)) === before);
  });
});
