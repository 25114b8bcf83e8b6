import { functionTraits, type TraitSource } from '../parts/trait-source';
import { sharedByBuilds } from '../support/shared-by-builds';
import type { Decoration } from './decorator-types';

/** Where a method was declared. A standard decorator is not told the class. */
export interface MethodSite {
  readonly key: string | symbol;
  readonly isStatic: boolean;
  readonly declaredOn?: object;
  /** Whether it is the class that was decorated. */
  readonly isClassWide?: boolean;
}

/** What a method's circuit is called on one concrete class, and how its calls are told apart there. */
interface Names {
  readonly name: NonNullable<Decoration['name']>;
  readonly sourceOf: (args: unknown[]) => TraitSource;
}

/** For each name, how many have asked for it, and the place of each. */
type Claims = Map<string, { count: number; places: WeakMap<object, number> }>;
const claims = sharedByBuilds('methodNames', () => new WeakMap<object, Claims>());

/** Gives the names for a call's `this`. They are settled when a class is first met. */
export function namerOf(site: MethodSite, decoration: Decoration): (self: unknown) => Names {
  const known = new WeakMap<object, Names>();
  return (self) => {
    // A method that was detached from its object has no `this`.
    const receiver = self ?? site.declaredOn;
    const type: { name?: string } = (site.isStatic ? receiver : receiver?.constructor) ?? known;
    let names = known.get(type);
    if (names) return names;
    const className = type.name || 'anonymous';
    const label = `${className}.${String(site.key)}`;
    const [wish, owner] = site.isClassWide ? [className, type] : [label, {}];
    const name = decoration.name ?? claim(decoration.registry, wish, owner);
    known.set(type, (names = { name, sourceOf: functionTraits(label) }));
    return names;
  };
}

/** `name` for the first owner to ask for it, `name#2` for the second, and so on. */
function claim(registry: object, name: string, owner: object): string {
  const all = claims.get(registry) ?? (new Map() as Claims);
  const owners = all.get(name) ?? { count: 0, places: new WeakMap<object, number>() };
  claims.set(registry, all.set(name, owners));
  const place = owners.places.get(owner) ?? ++owners.count;
  owners.places.set(owner, place);
  return place === 1 ? name : `${name}#${place}`;
}
