import 'reflect-metadata';
import { CircuitBroken } from 'ofetch-breaker';
import { registryRig } from '../../support/circuit-rig';

/** Puts metadata on the method's function, as Nest's decorators do, in either mode. */
function Mark(key: string | symbol, value: unknown) {
  return (target: object, _: unknown, descriptor?: PropertyDescriptor) => {
    Reflect.defineMetadata(key, value, descriptor?.value ?? target);
  };
}

describe('decoration', () => {
  const { registry } = registryRig();
  const [GUARDS, guards] = [Symbol('guards'), [class {}]];

  class Rates {
    #secret = 7;

    @Mark('path', '/quote')
    @CircuitBroken({ registry })
    @Mark(GUARDS, guards)
    async quote(first: unknown, second: unknown, ...rest: unknown[]) {
      return { self: this, secret: this.#secret, args: [first, second, ...rest] };
    }

    @CircuitBroken({ registry })
    @Mark('path', '/ping')
    static async ping(host: string) {
      return host;
    }
  }

  it('keeps this, the arguments and the result', async () => {
    const rates = new Rates();
    const { self, ...rest } = await rates.quote(1, undefined, 3);
    expect(self).toBe(rates);
    expect(rest).toEqual({ secret: 7, args: [1, undefined, 3] });
  });

  it("keeps the method's name and length", () => {
    const methods = [Rates.prototype.quote, Rates.ping];
    expect(methods.map(({ name, length }) => `${name}/${length}`)).toEqual(['quote/2', 'ping/1']);
  });

  it('keeps it writable, configurable and out of enumerations', () => {
    expect(Object.getOwnPropertyDescriptor(Rates.prototype, 'quote')).toMatchObject({
      writable: true,
      configurable: true,
      enumerable: false,
    });
  });

  it('keeps the metadata of decorators above and below it', () => {
    expect(Reflect.getMetadata('path', Rates.prototype.quote)).toBe('/quote');
    expect(Reflect.getMetadata(GUARDS, Rates.prototype.quote)).toBe(guards);
    expect(Reflect.getMetadata('path', Rates.ping)).toBe('/ping');
  });
});
