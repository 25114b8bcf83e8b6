import { defer, tap, type MonoTypeOperatorFunction } from 'rxjs';
import type { Call } from '../call/call';
import type { OriginCircuit } from '../circuit/origin-circuit';
import { HEALTHY, type Outcome } from '../classify/outcome';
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
      let call: Call | undefined = circuit.gate.acquire();
      const end = (outcome: Outcome): void => {
        call?.end(outcome);
        call = undefined;
      };
      return source.pipe(
        tap({
          // Judged like any result: it may be a 503 that axios was told not to throw for.
          next: (result) => end({ type: 'result', result }),
          error: (error: unknown) => end({ type: 'error', error }),
          complete: () => call?.settle(HEALTHY, { type: 'result', result: undefined }),
          finalize: () => call?.release(),
        }),
      );
    });
}
