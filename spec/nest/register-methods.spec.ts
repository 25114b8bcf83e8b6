import { Controller, Get, Inject, Injectable, Scope, UseGuards } from '@nestjs/common';
import { REQUEST } from '@nestjs/core';
import { CircuitBreakerRegistry, CircuitBroken, defaultRegistry } from 'ofetch-breaker';
import { CircuitBreakerModule } from 'ofetch-breaker/nest';
import { PLATFORMS, serve, start } from './support/apps';

const imports = [CircuitBreakerModule.forRoot({ circuit: { threshold: 2 } })];
const names = (registry = defaultRegistry) => [...registry].map(({ name }) => name).sort();

class Vendor {
  @CircuitBroken()
  async send() {}
}

describe('once the app has started, the registry holds', () => {
  it('the inherited method of each provider, however it is provided, under the name that calls use', async () => {
    class Plain extends Vendor {}
    class Made extends Vendor {}
    class Given extends Vendor {}
    class Chosen extends Vendor {}
    class Transient extends Vendor {}
    const app = await start({
      imports,
      providers: [
        Plain,
        { provide: 'made', useFactory: async () => new Made() },
        { provide: 'given', useValue: new Given() },
        { provide: Vendor, useClass: Chosen },
        { provide: 'alias', useExisting: Plain },
        { provide: Transient, useClass: Transient, scope: Scope.TRANSIENT },
      ],
    });
    const expected = ['Chosen.send', 'Given.send', 'Made.send', 'Plain.send', 'Transient.send'];
    expect(names()).toEqual(expected);

    for (const token of [Plain, 'made', 'given', Vendor]) await app.get(token).send();
    await (await app.resolve(Transient)).send();

    expect(names()).toEqual(expected);
  });

  it('the methods of controllers and guards, static ones and named ones', async () => {
    @Injectable()
    class Auth {
      @CircuitBroken()
      async canActivate() {
        return true;
      }
    }
    @Controller()
    @UseGuards(Auth)
    class Reports {
      @CircuitBroken()
      static async warm() {}

      @Get()
      @CircuitBroken()
      async list() {}

      @CircuitBroken({ name: 'archive' })
      async store() {}
    }

    await start({ imports, controllers: [Reports] });

    expect(names()).toEqual(['Auth.canActivate', 'Reports.list', 'Reports.warm', 'archive']);
  });

  it('nothing for a method that is overridden, named by its calls, or in a registry of its own', async () => {
    const registry = new CircuitBreakerRegistry();
    const name = jest.fn(() => 'tenant');
    class Mixed extends Vendor {
      override async send() {}

      @CircuitBroken({ name })
      async forTenant() {}

      @CircuitBroken({ registry })
      async apart() {}
    }

    await start({ imports, providers: [Mixed] });

    expect(names()).toEqual([]);
    expect(names(registry)).toEqual(['Mixed.apart']);
    expect(name).not.toHaveBeenCalled();
  });

  it('its circuits beside providers that are not instances, without running a getter', async () => {
    const getter = jest.fn();
    class Lazy extends Vendor {
      get connection() {
        return getter();
      }
    }
    const values = [null, 0, 'text', Object.create(null), () => {}, [], Symbol()];

    await start({
      imports,
      providers: [Lazy, ...values.map((useValue, i) => ({ provide: `value ${i}`, useValue }))],
    });

    expect(names()).toEqual(['Lazy.send']);
    expect(getter).not.toHaveBeenCalled();
  });
});

describe('a request-scoped provider', () => {
  @Injectable({ scope: Scope.REQUEST })
  class Profile {
    constructor(@Inject(REQUEST) private readonly request: { headers: { user?: string } }) {}

    @CircuitBroken()
    async load() {
      const { user } = this.request.headers;
      if (!user) throw new Error('down');
      return user;
    }
  }

  @Controller()
  class ProfileController {
    constructor(private readonly profile: Profile) {}

    @Get()
    show() {
      return this.profile.load();
    }
  }

  it.each(PLATFORMS)(
    'has one circuit for all its instances, from the start, on %s',
    async (platform) => {
      const metadata = { imports, controllers: [ProfileController], providers: [Profile] };
      const { get } = await serve(platform, metadata);
      expect(names()).toEqual(['Profile.load']);

      expect((await get('/', { user: 'a' })).body).toBe('a');
      expect((await get('/', { user: 'b' })).body).toBe('b');
      await get('/');
      await get('/');

      const refused = await get('/', { user: 'a' });
      expect(refused.status).toBe(503);
      expect(refused.headers.has('retry-after')).toBe(true);
      expect(names()).toEqual(['Profile.load']);
    },
  );
});
