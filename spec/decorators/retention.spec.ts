import { AsyncLocalStorage } from 'node:async_hooks';
import { CircuitBroken } from 'ofetch-breaker';
import { survivors } from '../call/survivors';
import { registryRig } from '../support/circuit-rig';

function setUp() {
  const [{ registry }, timers] = [registryRig(), [] as NodeJS.Timeout[]];
  const keepAlive = () => timers.push(setInterval(() => {}, 1e6).unref());
  @CircuitBroken({ registry })
  class Users {
    async logIn(_credentials: object) {
      await Promise.resolve();
      await this.connect();
    }
    async connect() {
      keepAlive();
    }
  }
  return { circuit: registry.circuit('Users'), users: new Users(), timers };
}

it.each(['a call', 'a probe'])(
  "a timer that %s starts keeps none of the caller's arguments",
  async (kind) => {
    const { circuit, users, timers } = setUp();
    if (kind === 'a probe') circuit.open(0);
    const logIn = async (credentials: object) => (
      await users.logIn(credentials),
      new WeakRef(credentials)
    );
    expect([await survivors([await logIn({ password: 'secret' })]), timers.length]).toEqual([0, 1]);
    clearInterval(timers[0]);
  },
);

it('AsyncLocalStorage is on during a probe alone', async () => {
  const { circuit, users } = setUp();
  const run = jest.spyOn(AsyncLocalStorage.prototype, 'run');
  const disable = jest.spyOn(AsyncLocalStorage.prototype, 'disable');
  await users.logIn({});
  expect(run).not.toHaveBeenCalled();

  circuit.open(0);
  const probe = users.logIn({});
  expect(disable).not.toHaveBeenCalled();
  await probe;
  await users.logIn({});
  expect([run.mock.calls.length, disable.mock.calls.length]).toEqual([1, 1]);
});
