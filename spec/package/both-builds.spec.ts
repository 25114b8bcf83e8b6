import { join } from 'node:path';
import { version } from '../../package.json';
import { install, type Consumer } from './support/install';

let consumer: Consumer;

beforeAll(async () => {
  consumer = await install();
  await consumer.copy(join(__dirname, 'fixtures'));
});

describe.each(['import', 'require'])('with both builds loaded, %s first', (order) => {
  const seen = async (scenario: string) =>
    JSON.parse(await consumer.node('both-builds.mjs', order, scenario));

  it('defaultRegistry is one object, kept under the exact version', async () => {
    expect(await seen('identity')).toEqual({
      twoBuilds: true,
      oneRegistry: true,
      underFetch: true,
      keys: [`ofetch-breaker.defaultRegistry@${version}`],
    });
  });

  it('clients of either build trip, probe and close one circuit', async () => {
    expect(await seen('clients')).toEqual({
      calls: ['FetchError', 'FetchError', 'BrokenCircuitError', 'BrokenCircuitError', 'served'],
      heard: ['opened', 'halfOpened', 'closed'],
    });
  });

  it('decorators of either build keep two classes of one name apart', async () => {
    expect(await seen('decorators')).toEqual({
      calls: ['Error', 'Error', 'BrokenCircuitError', 'BrokenCircuitError'],
      names: ['Service.call', 'Service.call#2'],
    });
  });

  it("a ManualControl isolates and closes the other build's circuits", async () => {
    const cycle = [
      ['IsolatedCircuitError', 'isolated'],
      ['served', 'closed'],
    ];
    expect(await seen('controls')).toEqual([...cycle, ...cycle]);
  });

  it("a CircuitStateProvider shows the circuit of the other build's client", async () => {
    const open = ['open', expect.stringContaining('503')];
    expect(await seen('providers')).toEqual([open, open]);
  });

  it("the other build's refusal runs the fallback, and is not a failure", async () => {
    expect(await seen('nested')).toEqual({
      result: 'inner',
      totals: { success: 0, failure: 0, ignored: 1, refused: 0 },
    });
  });

  it('instanceof holds class by class', async () => {
    expect(await seen('errors')).toEqual({
      BrokenCircuitError: ['BrokenCircuitError'],
      IsolatedCircuitError: ['BrokenCircuitError', 'IsolatedCircuitError'],
      TimeoutError: ['TimeoutError'],
      CircuitOptionsError: ['CircuitOptionsError'],
    });
  });
});
