import type { CircuitOptions } from 'ofetch-breaker';
import { fail, rig, throwing } from '../support/circuit-rig';

function described(describeFailure: CircuitOptions['describeFailure']) {
  const { circuit, errors } = rig({ describeFailure });
  fail(circuit, 1, new RangeError('shard 7'));
  return [circuit.snapshot().lastHandled, errors];
}

describe('describeFailure', () => {
  it('gives lastHandled, from the outcome', () => {
    expect(described((outcome) => String(outcome['error']))).toEqual(['RangeError: shard 7', []]);
  });

  it('is cut to one line of 200 characters', () => {
    const [text] = described(() => `a\r\nb\u2028c\u001b${'x'.repeat(500)}`);
    expect(text).toMatch(/^a b c x{1,200}$/);
    expect(text?.length).toBeLessThanOrEqual(200);
  });

  it('leaves it to the default when it gives no text, or throws', () => {
    const bug = new Error('bug');
    expect(described(() => undefined as never)).toEqual(['RangeError', []]);
    expect(described(throwing(bug))).toEqual(['RangeError', [bug]]);
  });
});
