import { compileErrors, MODES } from '../support/decorator-modes';

const inClass = (member: string) => `
  import { BrokenCircuitError, CircuitBroken } from 'ofetch-breaker';
  import type { Observable } from 'rxjs';
  declare const value: never;
  export class Service<Row, Entity extends { id: string }> {
    region = 'eu';
    ${member}
  }`;

const ACCEPTED = [
  '@CircuitBroken({ idleTimeout: 1000 }) async *run() { yield 1; }',
  '@CircuitBroken() async *run(): AsyncGenerator<Row, number, string> { return 1; }',
  '@CircuitBroken() static async *run<T>(item: T): AsyncIterable<T> { yield item; }',
  '} @CircuitBroken() export class Whole<Row> { constructor(readonly row: Row) {} async run() {}',
  '} @CircuitBroken() export abstract class Whole { protected constructor() {} async run() {}',
  '@CircuitBroken() async run() {}',
  '@CircuitBroken() static async run(id: string, page?: number) { return [id, page]; }',
  '@CircuitBroken() private run(...ids: string[]): PromiseLike<string[]> { return value; }',
  '@CircuitBroken() async run(): Promise<any> {}',
  '@CircuitBroken() async run(): Promise<unknown> { return value; }',
  '@CircuitBroken() async run(): Promise<never> { return value; }',
  '@CircuitBroken() async run() { return null; }',
  '@CircuitBroken() async run(): Promise<{ pipe(): void }> { return value; }',
  '@CircuitBroken() async run<T>(id: T): Promise<T> { return id; }',
  '@CircuitBroken() async run(): Promise<Row[]> { return value; }',
  '@CircuitBroken() async run(): Promise<Row> { return value; }',
  '@CircuitBroken() async run(): Promise<Entity | undefined> { return value; }',
  '@CircuitBroken() async run(): Promise<this> { return this; }',
  '@CircuitBroken() async run(this: { region: string }) { return this.region; }',
  'run(id: string): Promise<string>; run(id: number): Promise<number>; @CircuitBroken() async run(id: unknown) { return id; }',
  '@CircuitBroken({ fallback: () => [] }) async run(): Promise<string[]> { return []; }',
  '@CircuitBroken({ fallback: async (error: BrokenCircuitError, id: string) => id + error.code }) async run(id: string) { return id; }',
  '@CircuitBroken({ fallback(this: Service<never, never>, _, id: string) { return this.region + id; } }) async run(id: string) { return id; }',
  '@CircuitBroken({ name: (tenant: { id: string }) => tenant.id }) async run(_: { id: string }) {}',
  '@CircuitBroken({ name: (tenant) => `hooks:${tenant}` }) async run(_: string) {}',
  '@CircuitBroken({ name(this: Service<never, never>) { return this.region; } }) async run() {}',
];

/** TypeScript's codes for a decorator that does not fit, and for an argument that does not. */
const DECORATOR = /^TS12(40|41|70|71):/;
const ARGUMENT = /^TS(2322|2353|2561):/;

const REJECTED: [string, RegExp][] = [
  ['@CircuitBroken() run() {}', DECORATOR],
  ['@CircuitBroken() static run() { return 7; }', DECORATOR],
  ['@CircuitBroken() run(): number | Promise<number> { return 7; }', DECORATOR],
  ['@CircuitBroken() *run() {}', DECORATOR],
  ['@CircuitBroken() run(): Observable<number> { return value; }', DECORATOR],
  ['@CircuitBroken() async run(): Promise<Observable<number>> { return value; }', DECORATOR],
  ['@CircuitBroken() async run(): Promise<Observable<Row> | null> { return value; }', DECORATOR],
  ['@CircuitBroken() run = async () => {};', DECORATOR],
  ['@CircuitBroken() get run() { return Promise.resolve(); }', DECORATOR],
  ['@CircuitBroken({ treshold: 3 }) async run() {}', ARGUMENT],
  ['@CircuitBroken({ name: () => 7 }) async run() {}', ARGUMENT],
];

describe.each(MODES)('the types of @CircuitBroken under %s', (_, mode) => {
  const members = [...ACCEPTED, ...REJECTED.map(([member]) => member)];
  let errors: string[][];
  const errorsOf = (member: string) => errors[members.indexOf(member)];

  beforeAll(() => {
    errors = compileErrors(members.map(inClass), mode);
  }, 120_000);

  it.each(ACCEPTED)('accept %s', (member) => {
    expect(errorsOf(member)).toEqual([]);
  });

  it.each(REJECTED)('reject %s', (member, reason) => {
    expect(errorsOf(member)).not.toEqual([]);
    for (const error of errorsOf(member)) expect(error).toMatch(reason);
  });
});
