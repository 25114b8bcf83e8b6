import { defer, finalize, tap, type MonoTypeOperatorFunction } from 'rxjs';
import type { OriginCircuit } from '../circuit/origin-circuit';
import { having, problemsWith, rejectProblems } from '../support/rules';

const CIRCUIT = having('acquire', 'an OriginCircuit, such as registry.circuit(name)');

/**
 * An RxJS operator that puts its source behind a circuit. Each subscription is one call, settled by
 * the first value, the error or completion. A refused one errors without subscribing to the source.
 */
export function withCircuit<Value>(circuit: OriginCircuit): MonoTypeOperatorFunction<Value> {
  rejectProblems(problemsWith('circuit', circuit, CIRCUIT));
  return (source) =>
    defer(() => {
      const permit = circuit.acquire();
      let values = 0;
      return source.pipe(
        tap({
          // Judged like any result: it may be a 503 that axios was told not to throw for.
          next: (result) => {
            if (values++ === 0) permit.end({ type: 'result', result });
          },
          error: (error: unknown) => {
            permit.fail(error);
          },
          complete: () => {
            permit.succeed();
          },
        }),
        finalize(() => {
          permit.release();
        }),
      );
    });
}
