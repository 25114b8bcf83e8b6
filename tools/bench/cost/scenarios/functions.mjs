import * as cockatiel from 'cockatiel';
import { library } from '../../library.mjs';
import { note, SPARE, task } from '../dependency.mjs';
import {
  BREAK,
  cockatielBreaker,
  cockatielTimeout,
  keyed,
  opossumBreaker,
  TIMEOUT,
} from '../peers.mjs';

const { CircuitBreakerRegistry, OriginCircuit } = library;
const { signal } = new AbortController();
const spare = () => SPARE;
const NEVER = 1e9;

/** `execute` on a circuit with these options, passing a fresh `call()` as its own. */
const ours = (options, call) => () => {
  const circuit = new OriginCircuit(options);
  return call ? () => circuit.execute(task, call()) : () => circuit.execute(task);
};
const viaPolicy = (make) => () => {
  const policy = make();
  return () => policy.execute(task);
};
const viaOpossum = (options, setUp) => () => {
  const breaker = opossumBreaker(task, options);
  setUp?.(breaker);
  return () => breaker.fire();
};

/** cockatiel's fallback around a breaker. */
export const cockatielFallback = () =>
  cockatiel.wrap(cockatiel.fallback(cockatiel.handleAll, spare), cockatielBreaker());

const plain = {
  bare: () => task,
  ours: ours(),
  cockatiel: viaPolicy(cockatielBreaker),
  opossum: viaOpossum(),
};
const timed = {
  timedCockatiel: viaPolicy(cockatielTimeout),
  timedOpossum: viaOpossum({ timeout: TIMEOUT }),
};
const refusing = { ...plain, bare: undefined, ours: ours({ breakDuration: BREAK }) };
const withFallback = {
  ours: ours({ breakDuration: BREAK }, () => ({ fallback: spare })),
  cockatiel: viaPolicy(cockatielFallback),
  opossum: viaOpossum({}, (breaker) => breaker.fallback(spare)),
};

function listening(event) {
  const registry = new CircuitBreakerRegistry({ circuit: { breakDuration: BREAK } });
  registry.on(event, note);
  const circuit = registry.circuit('db');
  return () => circuit.execute(task);
}

function acquiring() {
  const circuit = new OriginCircuit({ breakDuration: BREAK });
  return () => {
    const permit = circuit.acquire();
    const running = task();
    running.then(
      () => permit.succeed(),
      (error) => permit.fail(error),
    );
    return running;
  };
}

async function* items(count) {
  const item = await task();
  for (let left = count; left > 0; left--) yield item;
}

/** Reads a stream of `count` items, with and without `circuit.stream` around it. */
function streaming(count) {
  const source = () => items(count);
  async function lastOf(stream) {
    let last;
    for await (last of stream);
    return last;
  }
  return {
    bare: () => () => lastOf(source()),
    ours() {
      const circuit = new OriginCircuit();
      return () => lastOf(circuit.stream(source));
    },
  };
}

function readingSignal(context) {
  if (!context.signal.aborted) note();
  return task();
}

/** One of 10,000 names, in turn. */
export const tenant = (i) => `tenant-${i % 10_000}`;

/** Plain functions behind `execute`, `wrap` and `acquire`. */
export const functions = [
  { name: '`execute`, defaults', isHeadline: true, budget: 0.3, ...plain, ...timed },
  {
    name: '`execute`, `threshold: 5`',
    ...plain,
    ours: ours({ threshold: 5 }),
    cockatiel: viaPolicy(() => cockatielBreaker({ threshold: 5 })),
  },
  { name: '`execute`, refused', isHeadline: true, outcome: 'refused', ...refusing },
  {
    name: 'the floor: one promise reaction and two clock reads',
    unguarded: true,
    bare: plain.bare,
    ours: () => () => {
      const began = performance.now();
      return task().then((result) => (performance.now() >= began ? result : undefined));
    },
  },
  {
    name: '`execute`, `samplingSize: 100`',
    bare: plain.bare,
    ours: ours({ samplingSize: 100 }),
    cockatiel: viaPolicy(() =>
      cockatiel.circuitBreaker(cockatiel.handleAll, {
        halfOpenAfter: BREAK,
        breaker: new cockatiel.CountBreaker({ threshold: 0.5, size: 100 }),
      }),
    ),
  },
  {
    name: '`execute`, `signal`',
    bare: plain.bare,
    ours: ours({}, () => ({ signal })),
    cockatiel() {
      const policy = cockatielBreaker();
      return () => policy.execute(task, signal);
    },
  },
  {
    name: '`execute`, `timeout`',
    isHeadline: true,
    bare: plain.bare,
    ours: ours({}, () => ({ timeout: TIMEOUT })),
    ...timed,
  },
  {
    name: '`execute`, `timeout` and `signal`, which the task reads',
    notes: 1,
    bare: () => () => readingSignal({ signal }),
    ours() {
      const circuit = new OriginCircuit();
      return () => circuit.execute(readingSignal, { timeout: TIMEOUT, signal });
    },
    timedCockatiel() {
      const policy = cockatielTimeout();
      return () => policy.execute(readingSignal, signal);
    },
  },
  { name: '`execute`, `fallback` not needed', bare: plain.bare, ...withFallback },
  {
    name: '`execute`, `slowCallDuration`',
    bare: plain.bare,
    ours: ours({ slowCallDuration: 10_000 }),
  },
  {
    name: '`execute`, `shouldHandle`',
    notes: 1,
    bare: () => () => (note(), task()),
    ours: ours({ shouldHandle: note }),
    cockatiel: viaPolicy(() =>
      cockatielBreaker({ handle: cockatiel.handleAll.orWhenResult(note) }),
    ),
  },
  {
    name: '`execute`, a listener on every call',
    notes: 1,
    bare: () => () => (note(), task()),
    ours: () => listening('settled'),
    cockatiel: viaPolicy(() => {
      const policy = cockatielBreaker();
      policy.onSuccess(note);
      return policy;
    }),
    opossum: viaOpossum({}, (breaker) => breaker.on('success', note)),
  },
  {
    name: '`execute`, every call fails',
    outcome: 'failed',
    bare: plain.bare,
    ours: ours({ threshold: NEVER }),
    cockatiel: viaPolicy(() => cockatielBreaker({ threshold: NEVER })),
    opossum: viaOpossum({ errorThresholdPercentage: NEVER }),
  },
  { name: '`execute`, 10,000 in flight', inFlight: 10_000, ...plain, ...timed },
  {
    name: '`execute`, 10,000 circuits by name',
    circuits: 10_000,
    bare: () => (i) => task(tenant(i)),
    ours() {
      const registry = new CircuitBreakerRegistry();
      return (i) => registry.circuit(tenant(i)).execute(task);
    },
    cockatiel() {
      const breakerFor = keyed(cockatielBreaker);
      return (i) => breakerFor(tenant(i)).execute(task);
    },
    opossum() {
      const breakerFor = keyed(() => opossumBreaker(task));
      return (i) => breakerFor(tenant(i)).fire();
    },
  },
  { name: '`execute`, refused, `fallback`', outcome: 'spared', ...withFallback },
  {
    name: '`execute`, refused, a listener',
    outcome: 'refused',
    notes: 1,
    ours: () => listening('refused'),
    opossum: viaOpossum({}, (breaker) => breaker.on('reject', note)),
  },
  {
    name: '`wrap`',
    bare: plain.bare,
    ours: () => new OriginCircuit().wrap(task),
    cockatiel() {
      const policy = cockatielBreaker();
      return (...args) => policy.execute(() => task(...args));
    },
    opossum() {
      const breaker = opossumBreaker(task);
      return (...args) => breaker.fire(...args);
    },
  },
  {
    name: '`wrap`, `timeout`',
    bare: plain.bare,
    ours: () => new OriginCircuit().wrap(task, { timeout: TIMEOUT }),
    ...timed,
  },
  { name: '`acquire`', bare: plain.bare, ours: acquiring },
  { name: '`acquire`, 10,000 in flight', inFlight: 10_000, bare: plain.bare, ours: acquiring },
  { name: '`acquire`, refused', outcome: 'refused', ours: acquiring },
  { name: '`stream`, 1 item', ...streaming(1) },
  { name: '`stream`, 100 items', ...streaming(100) },
  {
    name: '`available`',
    unguarded: true,
    bare: plain.bare,
    ours() {
      const circuit = new OriginCircuit();
      return () => circuit.available && task();
    },
  },
];
