import {
  Controller,
  Get,
  Injectable,
  NotFoundException,
  Param,
  UseGuards,
  type CanActivate,
  type ExecutionContext,
} from '@nestjs/common';
import { Cron, ScheduleModule, SchedulerRegistry } from '@nestjs/schedule';
import { CircuitBroken, defaultRegistry } from 'ofetch-breaker';
import { CircuitBreakerModule } from 'ofetch-breaker/nest';
import { rejection } from '../support/rejection';
import { PLATFORMS, serve, start } from './support/apps';

const MEMBER = { 'x-member': 'yes' };

class MembersOnly implements CanActivate {
  canActivate(context: ExecutionContext) {
    return context.switchToHttp().getRequest().headers['x-member'] === 'yes';
  }
}

const findItem = jest.fn();

@Controller()
class ItemsController {
  @CircuitBroken({ threshold: 3 })
  @UseGuards(MembersOnly)
  @Get('above/:id')
  async above(@Param('id') id: string) {
    return findItem(id);
  }

  @Get('below/:id')
  @UseGuards(MembersOnly)
  @CircuitBroken({ threshold: 3 })
  async below(@Param('id') id: string) {
    return findItem(id);
  }
}

beforeEach(() => findItem.mockReset());

describe.each(PLATFORMS)('a controller on %s, without the module', (platform) => {
  describe.each(['above', 'below'])("with @CircuitBroken %s Nest's decorators", (method) => {
    async function statuses(count: number, headers?: Record<string, string>) {
      const { get } = await serve(platform, { controllers: [ItemsController] });
      const seen: number[] = [];
      while (seen.length < count) seen.push((await get(`/${method}/7`, headers)).status);
      return seen;
    }

    it('keeps its route and its parameters', async () => {
      findItem.mockImplementation((id) => ({ id }));
      const { get } = await serve(platform, { controllers: [ItemsController] });
      expect(await get(`/${method}/7`, MEMBER)).toMatchObject({ status: 200, body: { id: '7' } });
    });

    it('keeps its guard', async () => {
      expect(await statuses(1)).toEqual([403]);
      expect(findItem).not.toHaveBeenCalled();
    });

    it('is not tripped by a NotFoundException', async () => {
      findItem.mockRejectedValue(new NotFoundException());
      expect(await statuses(5, MEMBER)).toEqual([404, 404, 404, 404, 404]);
      expect(defaultRegistry.get(`ItemsController.${method}`)?.state).toBe('closed');
    });

    it('stops running after three failures', async () => {
      findItem.mockRejectedValue(new Error('down'));
      expect(await statuses(5, MEMBER)).toEqual([500, 500, 500, 503, 503]);
      expect(findItem).toHaveBeenCalledTimes(3);
    });
  });
});

describe.each(['above', 'below'])('a @Cron job with @CircuitBroken %s it', (name) => {
  @Injectable()
  class Jobs {
    runs = 0;

    @CircuitBroken({ threshold: 3, name: 'above' })
    @Cron('* * * * *', { name: 'above' })
    async above() {
      throw new Error(`run ${++this.runs} failed`);
    }

    @Cron('* * * * *', { name: 'below' })
    @CircuitBroken({ threshold: 3, name: 'below' })
    async below() {
      throw new Error(`run ${++this.runs} failed`);
    }
  }

  it('is scheduled, runs on its provider, and is behind the circuit', async () => {
    const app = await start({ imports: [ScheduleModule.forRoot()], providers: [Jobs] });
    const schedule = app.get(SchedulerRegistry);
    const job = schedule.getCronJob(name);
    expect(job.isActive).toBe(true);
    // The spec gives the ticks, so the turn of a minute must not add one.
    for (const each of schedule.getCronJobs().values()) await each.stop();
    job.waitForCompletion = true;

    for (let tick = 0; tick < 5; tick++) await job.fireOnTick();

    expect(app.get(Jobs).runs).toBe(3);
    expect(defaultRegistry.get(name)?.snapshot().totals).toMatchObject({ failure: 3, refused: 2 });
  });
});

describe.each(PLATFORMS)('decorated classes on %s', (platform) => {
  const hooks = jest.fn();

  @Injectable()
  class Store {
    readonly prefix = 'item';
  }

  @Injectable()
  @CircuitBroken()
  class Items {
    constructor(private readonly store: Store) {}
    async find(id: string) {
      return `${this.store.prefix} ${id}`;
    }
    async onApplicationShutdown() {
      hooks();
    }
  }

  class Routes {
    constructor(protected readonly items: Items) {}
    @Get(':id')
    @UseGuards(MembersOnly)
    async find(@Param('id') id: string) {
      return this.items.find(id);
    }
  }

  @CircuitBroken()
  @Controller('items')
  class ItemRoutes extends Routes {
    constructor(items: Items) {
      super(items);
    }
  }

  it('keep their injection, routes, guards and hooks, and have circuits from the start', async () => {
    const { app, get } = await serve(platform, {
      imports: [CircuitBreakerModule.forRoot()],
      controllers: [ItemRoutes],
      providers: [Store, Items],
    });
    // The other platform has classes of these names too, so there may be a suffix.
    const circuits = [...defaultRegistry];
    expect(circuits.map(({ name }) => name.split('#')[0]).sort()).toEqual(['ItemRoutes', 'Items']);
    expect(await get('/items/7', MEMBER)).toMatchObject({ status: 200, body: 'item 7' });
    expect((await get('/items/7')).status).toBe(403);

    for (const circuit of circuits) circuit.isolate();
    expect((await get('/items/7', MEMBER)).status).toBe(503);
    await app.close();
    expect(hooks).toHaveBeenCalledTimes(1);
  });
});

describe("a module's ignoreErrors", () => {
  class OutOfStock extends Error {}
  class Declined extends Error {}
  class Expired extends Error {}

  class Checkout {
    @CircuitBroken({ name: 'checkout', ignoreErrors: [Declined] })
    async pay(error: Error) {
      throw error;
    }
  }

  /** Which of the three errors the method's circuit ignores now. */
  async function ignored() {
    const count = () => defaultRegistry.circuit('checkout').snapshot().totals.ignored;
    const names: string[] = [];
    for (const Thrown of [OutOfStock, Declined, Expired]) {
      const before = count();
      await rejection(new Checkout().pay(new Thrown()));
      if (count() > before) names.push(Thrown.name);
    }
    return names;
  }

  const ignoring = (error: typeof OutOfStock) =>
    start({ imports: [CircuitBreakerModule.forRoot({ circuit: { ignoreErrors: [error] } })] });

  it("add to a method's, and neither outlast their app nor add to another app's", async () => {
    const first = await ignoring(OutOfStock);
    expect(await ignored()).toEqual(['OutOfStock', 'Declined']);
    const second = await ignoring(Expired);
    expect(await ignored()).toEqual(['Declined', 'Expired']);
    await second.close();
    expect(await ignored()).toEqual(['OutOfStock', 'Declined']);
    expect(defaultRegistry.circuit('other').options.ignoreErrors).toEqual([OutOfStock]);
    await first.close();
    expect(await ignored()).toEqual(['Declined']);
  });
});
