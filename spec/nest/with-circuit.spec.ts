import { HttpService } from '@nestjs/axios';
import axios from 'axios';
import {
  BrokenCircuitError,
  ManualClock,
  OriginCircuit,
  type CircuitOptions,
} from 'ofetch-breaker';
import { withCircuit } from 'ofetch-breaker/nest';
import {
  defer,
  EMPTY,
  firstValueFrom,
  lastValueFrom,
  NEVER,
  of,
  range,
  retry,
  Subject,
  take,
  tap,
  throwError,
  timeout,
  toArray,
} from 'rxjs';
import { rejection } from '../support/rejection';
import { TestServer } from '../support/test-server';

const NONE = { success: 0, failure: 0, ignored: 0, refused: 0 };

function setUp(options?: CircuitOptions) {
  const clock = new ManualClock();
  const circuit = new OriginCircuit({ threshold: 2, clock, ...options });
  return { clock, circuit, totals: () => circuit.snapshot().totals };
}

describe('withCircuit', () => {
  it('takes a permit for each subscription, and passes every value on', async () => {
    const { circuit, totals } = setUp();
    const guarded = of(1, 2, 3).pipe(withCircuit(circuit), toArray());
    expect(totals()).toEqual(NONE);

    expect(await lastValueFrom(guarded)).toEqual([1, 2, 3]);
    expect(await lastValueFrom(guarded)).toEqual([1, 2, 3]);

    expect(totals()).toEqual({ ...NONE, success: 2 });
  });

  it('is settled by the first value, and judges nothing after it', () => {
    const shouldHandle = jest.fn();
    const { circuit, totals } = setUp({ shouldHandle });
    const source = new Subject<number>();
    const error = jest.fn();
    source.pipe(withCircuit(circuit)).subscribe({ error });

    source.next(1);
    expect(totals()).toEqual({ ...NONE, success: 1 });
    source.next(2);
    source.error('late');

    expect(error).toHaveBeenCalledWith('late');
    expect(totals()).toEqual({ ...NONE, success: 1 });
    expect(shouldHandle.mock.calls.map(([outcome]) => outcome)).toEqual([
      { type: 'result', result: 1 },
    ]);
  });

  it('counts completion without a value as a success', () => {
    const { circuit, totals } = setUp();
    EMPTY.pipe(withCircuit(circuit)).subscribe();
    expect(totals()).toEqual({ ...NONE, success: 1 });
  });

  it('counts errors, then refuses through the error channel without subscribing', async () => {
    const { circuit, totals } = setUp();
    const subscribe = jest.fn(() => throwError(() => new Error('down')));

    const error = await rejection(
      firstValueFrom(defer(subscribe).pipe(withCircuit(circuit), retry(4))),
    );

    expect(error).toBeInstanceOf(BrokenCircuitError);
    expect(subscribe).toHaveBeenCalledTimes(2);
    expect(totals()).toEqual({ ...NONE, failure: 2, refused: 3 });
  });

  it("releases the permit on unsubscribe, which frees a probe's slot", async () => {
    const { clock, circuit, totals } = setUp();
    circuit.open();
    clock.advance(5000);
    const next = of('well').pipe(withCircuit(circuit));

    const probe = NEVER.pipe(withCircuit(circuit)).subscribe();
    expect(await rejection(firstValueFrom(next))).toBeInstanceOf(BrokenCircuitError);
    probe.unsubscribe();

    expect(await firstValueFrom(next)).toBe('well');
    expect(circuit.state).toBe('closed');
    expect(totals()).toEqual({ ...NONE, success: 1, ignored: 1, refused: 1 });
  });

  it('lets an operator after it stop a synchronous source', () => {
    const { circuit, totals } = setUp();
    const produced = jest.fn();
    range(0, 1000).pipe(tap(produced), withCircuit(circuit), take(1)).subscribe();
    expect(produced).toHaveBeenCalledTimes(1);
    expect(totals()).toEqual({ ...NONE, success: 1 });
  });

  it('counts a timeout() before it as a failure, and one after it as an unsubscribe', async () => {
    const { circuit, totals } = setUp();
    await rejection(firstValueFrom(NEVER.pipe(timeout(1), withCircuit(circuit))));
    expect(totals()).toEqual({ ...NONE, failure: 1 });
    await rejection(firstValueFrom(NEVER.pipe(withCircuit(circuit), timeout(1))));
    expect(totals()).toEqual({ ...NONE, failure: 1, ignored: 1 });
  });

  it('rejects what is not a circuit, at once', () => {
    expect(() => withCircuit('db' as never)).toThrow(/circuit must be an OriginCircuit/);
  });
});

describe('HttpService behind withCircuit', () => {
  it.each([
    { status: 503, config: {}, hits: 2 },
    { status: 503, config: { validateStatus: () => true }, hits: 2 },
    { status: 404, config: {}, hits: 4 },
    { status: 200, config: {}, hits: 4 },
  ])('sends $hits of 4 requests when the answer is $status, with $config', async (row) => {
    const { circuit } = setUp();
    const server = await TestServer.start(row.status);
    const http = new HttpService(axios.create({ proxy: false }));
    const request = http.get(server.url, row.config).pipe(withCircuit(circuit));

    for (let call = 0; call < 4; call++) await Promise.allSettled([firstValueFrom(request)]);

    expect(server.hits).toBe(row.hits);
  });
});
