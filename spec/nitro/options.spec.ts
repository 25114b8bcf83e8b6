import { CircuitOptionsError, defaultRegistry, FailureClassifier } from 'ofetch-breaker';
import nitroModule from 'ofetch-breaker/nitro';
import { NitroRig } from './support/nitro-rig';

/** Nitro's options after the module has run on this `circuitBreaker`. */
function build(circuitBreaker?: unknown) {
  const options = {
    runtimeConfig: { circuitBreaker },
    plugins: ['own'],
    moduleSideEffects: [],
    virtual: {},
  };
  nitroModule.setup({ options });
  return options;
}

function problemsOf(circuitBreaker: unknown) {
  try {
    build(circuitBreaker);
    return [];
  } catch (error) {
    expect(error).toBeInstanceOf(CircuitOptionsError);
    return (error as CircuitOptionsError).problems;
  }
}

describe('the Nitro module', () => {
  it("runs its plugin before the app's own", () => {
    const { plugins, virtual } = build();
    expect(plugins).toEqual([...Object.keys(virtual), 'own']);
  });

  it('takes an empty value as not set', () => {
    expect(problemsOf({ enabled: '', circuit: { threshold: '' } })).toEqual([]);
  });

  it('lists every problem, and says where functions and names go', () => {
    const circuit = { threshold: 0, onOpened() {}, classifier: new FailureClassifier(), name: 'a' };
    expect(problemsOf({ enabled: 'yes', timeout: 5, circuit })).toEqual([
      expect.stringMatching(/^enabled must be true or false/),
      expect.stringMatching(/^"timeout" is not an option.*enabled, circuit$/),
      expect.stringMatching(/^threshold must be an integer/),
      expect.stringMatching(/^onOpened must be left out.*addCircuitOptions\(\) in a server plugin/),
      expect.stringMatching(/^classifier must be left out.*addCircuitOptions/),
      expect.stringMatching(/^name must be left out.*give it to a client/),
    ]);
  });

  it.each([
    [3, 'options must be an object, got 3'],
    [{ circuit: [] }, 'circuit must be an object, got an array'],
    [{ circuit: null }, 'circuit must be an object, got null'],
  ])('rejects %j', (circuitBreaker, problem) => {
    expect(problemsOf(circuitBreaker)).toEqual([problem]);
  });
});

describe('the environment', () => {
  function start(variables: Record<string, string>, circuitBreaker?: unknown) {
    jest.replaceProperty(process, 'env', variables);
    new NitroRig(circuitBreaker);
  }

  /** Opens a circuit, and gives how many failures that took and how long its break is. */
  function trip() {
    const circuit = defaultRegistry.circuit('db');
    let failures = 0;
    for (; circuit.state === 'closed'; failures++) circuit.acquire().fail(new Error());
    return [failures, circuit.snapshot().retryAfter];
  }

  it('sets options that the config names, and those that it does not', () => {
    start(
      {
        NUXT_CIRCUIT_BREAKER_CIRCUIT_THRESHOLD: '2',
        NUXT_CIRCUIT_BREAKER_CIRCUIT_BREAK_DURATION: '9000',
        NUXT_CIRCUIT_BREAKER_CIRCUIT_SLOW_CALL_DURATION: 'auto',
      },
      { circuit: { threshold: 7 } },
    );
    expect(trip()).toEqual([2, 9000]);
  });

  it("puts Nitro's prefix over Nuxt's, and passes over an empty variable", () => {
    start(
      {
        NITRO_CIRCUIT_BREAKER_CIRCUIT_THRESHOLD: '1',
        NUXT_CIRCUIT_BREAKER_CIRCUIT_THRESHOLD: '2',
        NUXT_CIRCUIT_BREAKER_CIRCUIT_BREAK_DURATION: '',
      },
      { circuit: { breakDuration: 3000 } },
    );
    expect(trip()).toEqual([1, 3000]);
  });

  it('has its bad values and misspelt names listed', () => {
    const variables = {
      NUXT_CIRCUIT_BREAKER_ENABLED: 'no',
      NUXT_CIRCUIT_BREAKER_CIRCUIT_TRESHOLD: '2',
    };
    expect(() => start(variables)).toThrow(/enabled must be.*"treshold" is not an option/s);
  });
});
