// A decorator must know what a method is before it is called. Once a compiler has rewritten `async`, or
// another decorator has wrapped the method, only the source text still says.

/** What calling a method gives: `async` a promise, `generator` an async generator. */
export type MethodKind = 'async' | 'generator' | 'other';

/** A member of a class. */
export interface Member {
  readonly key: string | symbol;
  readonly isStatic: boolean;
}

/** The helpers that TypeScript, SWC, Babel and esbuild put in place of `async` and `async *`. */
const HELPER_CALL =
  /^return[\w\s$(,./*#]*?_(?:(awaiter|async_?to_?generator|async\b)|(?:wrap_?)?async_?generator)/i;
const BLOCK = /(?:\)|=>)\s*\{/g;
const OWN_MEMBER = /(?:this\d*|super)\s*\??\.\s*(#?[\w$]+)/g;

/** The text of a class, then that of each class that it extends. */
export function sourcesOf(type: unknown): string[] {
  return typeof type === 'function' && type !== Function.prototype
    ? [textOf(type), ...sourcesOf(Reflect.getPrototypeOf(type))]
    : [];
}

/** What `method` is. If it is another decorator's wrapper, what `sources` declare under its key. */
export function kindOf(method: object, member: Member, sources: string[]): MethodKind {
  const tag: unknown = Reflect.get(method, Symbol.toStringTag);
  if (tag)
    return tag === 'AsyncFunction'
      ? 'async'
      : tag === 'AsyncGeneratorFunction'
        ? 'generator'
        : 'other';
  const text = textOf(method);
  const kind = compiledKind(text);
  if (kind !== 'other' || sources.some((source) => source.includes(text))) return kind;
  return sources.flatMap((it) => declaredKinds(it, member)).find((it) => it !== 'other') ?? kind;
}

/** The names that `sources` use on `this` or `super`. */
export function ownMembersIn(sources: string[]): string[] {
  return Array.from(sources.join().matchAll(OWN_MEMBER), ([, name]) => name);
}

function declaredKinds(source: string, { key, isStatic }: Member): MethodKind[] {
  if (typeof key !== 'string') return [];
  const name = key.replace(/\W/g, '\\$&');
  const head = new RegExp(`(static\\s+)?(async\\s*(\\*\\s*)?)?(?<![\\w$.#])${name}\\s*\\(`, 'g');
  return Array.from(source.matchAll(head), ({ 1: saysStatic, 2: saysAsync, 3: star, index }) => {
    if (!!saysStatic !== isStatic) return 'other';
    if (saysAsync) return star ? 'generator' : 'async';
    return compiledKind(source.slice(index));
  });
}

/** A compiled method returns the helper's result at once, and not from a function inside it. */
function compiledKind(text: string): MethodKind {
  const start = text.search(/\breturn\b/);
  const before = text.slice(0, Math.max(0, start));
  const call = before.match(BLOCK)?.length === 1 && HELPER_CALL.exec(text.slice(start));
  if (!call) return 'other';
  return call[1] ? 'async' : 'generator';
}

function textOf(fn: object): string {
  return Function.prototype.toString.call(fn);
}
