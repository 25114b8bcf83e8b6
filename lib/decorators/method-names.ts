import type { Decoration } from './decorator-types';

/** Where a method was declared. A standard decorator is not told the class. */
export interface MethodSite {
  readonly key: string | symbol;
  readonly isStatic: boolean;
  readonly declaredOn?: object;
  /** Whether it is the class that was decorated. */
  readonly isClassWide?: boolean;
}

/** What a method, as `Class.method`, and its circuit are called on one concrete class. */
interface Names {
  readonly label: string;
  readonly name: NonNullable<Decoration['name']>;
}

/** Gives the names for a call's `this`. They are settled when a class is first met. */
export function namerOf(
  site: MethodSite,
  { name, registry }: Decoration,
): (self: unknown) => Names {
  const known = new WeakMap<object, Names>();
  return (self) => {
    // A method that was detached from its object has no `this`.
    const receiver = self ?? site.declaredOn;
    const type: { name?: string } = (site.isStatic ? receiver : receiver?.constructor) ?? known;
    let names = known.get(type);
    if (!names) {
      const className = type.name || 'anonymous';
      const label = `${className}.${String(site.key)}`;
      const [wish, owner] = site.isClassWide ? [className, type] : [label, {}];
      known.set(type, (names = { label, name: name ?? claim(registry, wish, owner) }));
    }
    return names;
  };
}

/** On the registry, because the ESM and CommonJS builds share that. */
const CLAIMS = Symbol.for('ofetch-breaker.methodNames');

type Claims = Map<string, { count: number; places: WeakMap<object, number> }>;

/** `name` for the first owner to ask for it, `name#2` for the second, and so on. */
function claim(
  registry: Decoration['registry'] & { [CLAIMS]?: Claims },
  name: string,
  owner: object,
): string {
  const all = (registry[CLAIMS] ??= new Map() as Claims);
  const claims = all.get(name) ?? { count: 0, places: new WeakMap() };
  const place = claims.places.get(owner) ?? ++claims.count;
  claims.places.set(owner, place);
  all.set(name, claims);
  return place === 1 ? name : `${name}#${place}`;
}
