import type { Call } from '../call/call';
import type { OriginCircuit } from '../circuit/origin-circuit';
import type { Cause } from '../circuit/phase';
import type { Judgement } from '../classify/outcome';
import type { Timer } from '../support/abort';
import { monotonicClock } from '../support/clock';
import { FailureReporter, standsOut } from './failure-reporter';
import type { FleetLink } from './fleet-link';
import type { Command, Ending, Outage } from './fleet-record';
import { Follower } from './follower';
import { ENDING_LIFE } from './script';
import type { SharedCommands } from './shared-commands';

/** A probe that has no answer after this long is announced, so that no other process sends one beside it. */
const UNANSWERED = 50;

/** One circuit's part in the fleet. It passes on each piece of news once, in either direction. */
export class SharedCircuit {
  readonly #follower: Follower;
  readonly #reporter: FailureReporter;

  // The latest of each kind that has been acted on.
  #commandId: string | undefined;
  #outageSince = 0;
  #endedAt = 0;
  /** The outage that this process is ending, before Redis has answered. */
  #finishing: number | undefined;
  /** The calls admitted before an outage was heard of. Their success says nothing against it. */
  #admittedBefore = Infinity;
  /** When the circuit last stopped calls for a reason of its own, on the monotonic clock. */
  #stoppedAt = -Infinity;
  /** When its latest probe went out, in Redis's time. */
  #probedAt = 0;
  #probeTimer: Timer | undefined;

  constructor(
    private readonly circuit: OriginCircuit,
    private readonly link: FleetLink,
    private readonly commands: SharedCommands,
  ) {
    this.#follower = new Follower(circuit, link);
    this.#reporter = new FailureReporter(circuit, link);
    if (circuit.state !== 'closed') this.#stoppedAt = monotonicClock.now();
  }

  /** Brings the circuit in line with what is known of the fleet. */
  sync(): void {
    const { name } = this.circuit;
    // Until Redis has put it in order, a command given here stands, whatever is heard.
    if (this.commands.pending.has(name)) return;
    const command = this.commands.newest.get(name);
    if (command && command.id !== this.#commandId) this.#obey(command);
    const outage = this.#outage;
    const { ending, revision = 0 } = this.link.record(name) ?? {};
    if (outage) {
      if (outage.since !== this.#outageSince) this.#admittedBefore = this.circuit.status().calls;
      this.#outageSince = outage.since;
      this.#reporter.hush();
      this.#follower.follow(outage, revision);
    } else if (ending && ending.at > Math.max(this.#endedAt, this.#outageSince)) {
      this.#endedAt = ending.at;
      if (ending.by === 'success' || this.#isNews(ending)) this.#follower.recover(ending);
    }
  }

  /** After time out of touch: ends an outage that an old dump brought back, and reports a break here. */
  async rejoin(): Promise<void> {
    const { name } = this.circuit;
    const since = this.link.record(name)?.outage?.since ?? Infinity;
    if (since < this.#endedAt) await this.link.send(name, { type: 'finish', since, by: 'success' });
    const isInBreak = this.#follower.isOpenAnyway && this.circuit.status().retryAfter > 0;
    if (isInBreak && !this.#outage) await this.#reporter.report();
  }

  share(state: Command['state']): void {
    this.#stoppedAt = -Infinity;
    this.#commandId = this.commands.give(this.circuit.name, state);
  }

  changed(cause: Cause): void {
    const { state, reason } = this.circuit.phase;
    if (state === 'closed') {
      this.#follower.closed();
      return this.leave();
    }
    const isShared = state === 'isolated' && cause !== 'attachment' && cause !== 'restore';
    if (!isShared && cause !== 'fleet') this.#stoppedAt = monotonicClock.now();
    this.#reporter.hush();
    // A hang trips a circuit with no call being judged.
    if (cause === 'call' && state === 'open' && reason !== 'probe') this.#failed(true);
  }

  probing(): void {
    this.#follower.probing();
    this.#probedAt = this.link.clock.now();
    clearTimeout(this.#probeTimer);
    if (!this.#outage) return;
    this.#probeTimer = setTimeout(() => {
      const outage = this.circuit.state === 'half-open' && this.#outage;
      if (outage) this.#reporter.announce(outage, this.#probedAt, false);
    }, UNANSWERED);
  }

  judged(call: Call, { verdict, ending, askedBreak }: Judgement): void {
    const wasProbe = call.phase?.state === 'half-open';
    const { state } = this.circuit;
    if (wasProbe) clearTimeout(this.#probeTimer);
    if (verdict === 'failure' && wasProbe) this.#probeFailed(!!askedBreak);
    else if (verdict === 'failure' && state === 'closed')
      this.#failed(standsOut(this.circuit.status()) && !this.#wasCancelled);
    else if (verdict === 'success' && ending !== 'cancellation' && state === 'closed') {
      this.#reporter.withdraw();
      if (wasProbe) this.#finish('probe');
      else if (call.number > this.#admittedBefore) this.#finish('success');
    }
  }

  leave(): void {
    this.#reporter.withdraw();
    clearTimeout(this.#probeTimer);
  }

  /** The fleet's outage, unless this process knows of something later that ends it. */
  get #outage(): Outage | undefined {
    const { name } = this.circuit;
    const outage = this.link.record(name)?.outage;
    const isEnding = outage?.since === this.#finishing || this.commands.pending.has(name);
    if (!outage || isEnding) return undefined;
    const overAt = Math.max(this.#endedAt, this.commands.newest.get(name)?.at ?? 0);
    return outage.since >= overAt && outage.lapsesAt > this.link.clock.now() ? outage : undefined;
  }

  /** The dependency has lately worked for some while it failed for others, so only a new trip is news. */
  get #wasCancelled(): boolean {
    const ending = this.link.record(this.circuit.name)?.ending;
    return ending?.by === 'success' && ending.at + ENDING_LIFE > this.link.clock.now();
  }

  /** Carries out a command from another process. A close does not end an outage that began after it. */
  #obey(command: Command): void {
    const { state } = this.circuit;
    this.#commandId = command.id;
    if (command.state === 'isolated') {
      this.#stoppedAt = -Infinity;
      if (state !== 'isolated') this.circuit.steer('isolated', 'operator');
    } else if (state === 'isolated' || (state !== 'closed' && !this.#outage)) {
      if (this.#isNews(command)) this.circuit.steer('closed', 'operator');
    }
  }

  /** A close from before the circuit stopped for its own reasons does not undo that. */
  #isNews({ at }: Command | Ending): boolean {
    return at >= this.link.clock.at(this.#stoppedAt);
  }

  #failed(isNews: boolean): void {
    const outage = this.#outage;
    if (outage) this.#follower.failed(outage, this.link.clock.now(), false);
    else if (isNews) void this.#reporter.report();
  }

  #probeFailed(isBreakAsked: boolean): void {
    const outage = this.#outage;
    this.#follower.failed(outage, this.#probedAt, isBreakAsked);
    if (outage) this.#reporter.announce(outage, this.#probedAt, true);
    else if (this.#follower.isOpenAnyway && !this.#wasCancelled) void this.#reporter.report();
  }

  #finish(by: Ending['by']): void {
    const since = this.#outage?.since;
    if (since === undefined) return;
    this.#finishing = since;
    void this.link.send(this.circuit.name, { type: 'finish', since, by }).then(() => {
      if (this.#finishing === since) this.#finishing = undefined;
    });
  }
}
