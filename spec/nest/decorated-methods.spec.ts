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
