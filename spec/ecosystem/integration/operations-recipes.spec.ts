import { Test } from '@nestjs/testing';
import { CircuitBroken, defaultRegistry, ManualClock } from 'ofetch-breaker';
import { CircuitBreakerModule } from 'ofetch-breaker/nest';
import pino from 'pino';
import { connections, scenario, until } from '../../redis/support/scenario';
import { examples, runExample } from '../../support/doc-example';

const recipe = (heading: string, declared?: Record<string, unknown>) =>
  runExample(examples('operations.md', heading)[0], declared);

const failure = () => Object.assign(new Error('password=hunter2'), { code: 'ECONNRESET' });

function trip(circuit) {
  while (circuit.state === 'closed') circuit.acquire().fail(failure());
}

describe('the recipes of the runbook', () => {
  it('retune a decorated method, and undo that', async () => {
    const { retune } = recipe('Retune');
    class Rates {
      @CircuitBroken({ threshold: 3 })
      async quote() {
        throw failure();
      }
    }
    await new Rates().quote().catch(() => {});

    expect(retune('Rates.quote', { threshold: 50 }).threshold).toBe(50);
    for (let call = 0; call < 10; call++)
      await expect(new Rates().quote()).rejects.toThrow('hunter2');
    expect(retune('Rates.quote', undefined).threshold).toBe(3);
  });

  it('give prom-client the states and the calls, the same at each scrape', async () => {
    const { metrics } = recipe('Metrics with prom-client');
    const circuit = defaultRegistry.circuit('say "db"');
    circuit.acquire().succeed();
    trip(circuit);

    const scrape = await metrics.metrics();
    expect(scrape.split('\n')).toEqual(
      expect.arrayContaining([
        String.raw`circuit_breaker_state{circuit="say \"db\"",state="open"} 1`,
        String.raw`circuit_breaker_state{circuit="say \"db\"",state="closed"} 0`,
        String.raw`circuit_breaker_calls_total{circuit="say \"db\"",outcome="success"} 1`,
        String.raw`circuit_breaker_calls_total{circuit="say \"db\"",outcome="failure"} 5`,
      ]),
    );
    expect(await metrics.metrics()).toBe(scrape);
    defaultRegistry.delete(circuit.name);
    expect(await metrics.metrics()).not.toContain('say');
  });

  it("give pino one line for an outage and one for its end, with nobody's data", () => {
    const lines: string[] = [];
    recipe('Logs with pino').logCircuits(
      pino({ base: null, timestamp: false }, { write: (it) => void lines.push(it) }),
    );
    const clock = new ManualClock();
    const circuit = defaultRegistry.circuit('mail', { clock });
    trip(circuit);
    clock.advance(15_000);
    circuit.acquire().fail(failure());
    clock.advance(15_000);
    circuit.acquire().succeed();

    expect(lines.map((line) => JSON.parse(line)).filter((it) => it.circuit === 'mail')).toEqual([
      {
        level: 40,
        circuit: 'mail',
        reason: 'failures',
        manual: false,
        lastHandled: 'Error ECONNRESET',
        msg: 'circuit opened',
      },
      { level: 30, circuit: 'mail', manual: false, msg: 'circuit closed' },
    ]);
  });

  scenario.once('join a Nest app to the fleet, until it closes', async (bed) => {
    const [operator] = await bed.members(1, { prefix: 'orders' });
    operator.isolate('billing');
    const before = await connections(bed);
    const { FleetService } = recipe('The fleet in Nest', {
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
