import { defer, finalize, tap, type MonoTypeOperatorFunction } from 'rxjs';
import type { OriginCircuit } from '../circuit/origin-circuit';
import { check, having } from '../support/rules';

const CIRCUIT = having('acquire', 'an OriginCircuit, such as registry.circuit(name)');

/**
 * An RxJS operator that puts its source behind a circuit. Each subscription is one call, settled by
 * the first value, the error or completion. A refused one errors without subscribing to the source.
 */
export function withCircuit<Value>(circuit: OriginCircuit): MonoTypeOperatorFunction<Value> {
  check('circuit', circuit, CIRCUIT);
  return (source) =>
    defer(() => {
      const call = circuit.gate.acquire();
      return source.pipe(
        tap({
          // Judged like any result: it may be a 503 that axios was told not to throw for.
          next: (result) => call.isOver || call.end({ type: 'result', result }),
          error: (error: unknown) => call.isOver || call.end({ type: 'error', error }),
          complete: () => call.succeed(),
        }),
        finalize(() => call.release()),
      );
    });
}
