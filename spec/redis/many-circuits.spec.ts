import { CircuitBreakerRegistry, ManualClock } from 'ofetch-breaker';
import { key, scenario, TURN, until } from './support/scenario';

const TENANTS = Array.from({ length: 10_000 }, (_, index) => `tenant-${index}`);
const DOWN = new Error('down');

const refusing = (registry) => TENANTS.filter((name) => !registry.circuit(name).available).length;

describe("10,000 tenants' circuits in three processes", () => {
  scenario.once(
    'recover within 2 s of an unshared process, and do not send the script each time',
    async (bed) => {
      const clock = new ManualClock();
      const members = await bed.members(3, { clock });
      const alone = new CircuitBreakerRegistry({ clock });
      const registries = members.map(({ registry }) => registry);
      for (const [index, name] of TENANTS.entries()) {
        registries[2].circuit(name);
        for (const registry of [alone, ...registries.slice(0, 2)]) {
          for (let calls = 0; calls < 5; calls++) registry.circuit(name).acquire().fail(DOWN);
        }
        if (index % 25 === 0) await new Promise(setImmediate);
      }
      await until(async () => (await bed.redis.send('ZCARD', key('index'))) > 9000, 40_000);
      await bed.quiesce(members);
      expect(refusing(registries[2])).toBeGreaterThan(0);

      while (refusing(alone) > 0) clock.advance(250);
      clock.advance(TURN);
      expect(registries.map(refusing)).toEqual([0, 0, 0]);

      const [, bytes] = /total_net_input_bytes:(\d+)/.exec(await bed.redis.send('INFO', 'stats'))!;
      expect(Number(bytes) / (await bed.redis.commandCounts()).evalsha).toBeLessThan(1000);
    },
  );
});
