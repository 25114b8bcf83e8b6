import type { Cause } from '../circuit/trigger';
import type { Permit } from '../circuit/permit';
import type { OriginCircuit } from '../circuit/origin-circuit';
import type { Verdict } from '../classify/outcome';
import { MAX_DURATION } from '../support/rules';
import { EvidenceReporter, MIN_STREAK } from './evidence-reporter';
import type { FleetLink } from './fleet-link';
import type { Command, Ending, Outage } from './fleet-record';
import { Follower } from './follower';
import { isSameBreak, ProbeTurn } from './probe-turn';
import type { SharedCommands } from './shared-commands';

/** One circuit's part in the fleet. It passes on each piece of news once, in either direction. */
export class FleetCircuit {
  readonly #machine: OriginCircuit;
  readonly #link: FleetLink;
  readonly #commands: SharedCommands;
  readonly #follower: Follower;
  readonly #reporter: EvidenceReporter;
  readonly #turn: ProbeTurn;

  // The latest of each kind that has been acted on.
  #commandId: string | undefined;
  #break: Outage | undefined;
  #endedAt = 0;
  /** The outage that this process is ending, before Redis has answered. */
  #finishing: number | undefined;
  /** The calls admitted before an outage was heard of. Their success says nothing against it. */
  #admittedBefore = Infinity;

  constructor(machine: OriginCircuit, link: FleetLink, commands: SharedCommands) {
    this.#machine = machine;
    this.#link = link;
    this.#commands = commands;
    this.#follower = new Follower(machine, link.clock);
    this.#reporter = new EvidenceReporter(machine, link);
    this.#turn = new ProbeTurn(machine, link);
  }

  /** Brings the circuit in line with what is known of the fleet. */
  sync(): void {
    const { name } = this.#machine;
    if (this.#commands.isPending(name)) return;
    const command = this.#commands.newest(name);
    if (command && command.id !== this.#commandId) {
      this.#commandId = command.id;
      this.#follower.obey(command, this.#outage !== undefined);
    }
    const outage = this.#outage;
    const ending = this.#link.record(name)?.ending;
    if (outage && !isSameBreak(outage, this.#break)) this.#follow(outage);
    else if (ending && ending.at > Math.max(this.#endedAt, this.#break?.since ?? 0)) {
      this.#endedAt = ending.at;
      this.#admittedBefore = Infinity;
      this.#turn.forget();
      this.#follower.recover(ending);
    }
  }

  /** After time out of touch: ends an outage that an old dump brought back, and reports a break here. */
  async rejoin(): Promise<void> {
    this.sync();
    const { name } = this.#machine;
    const since = this.#link.record(name)?.outage?.since ?? Infinity;
    if (since < this.#endedAt)
      await this.#link.send(name, { type: 'finish', since, by: 'success' });
    if (this.#follower.isInEarnedBreak && !this.#outage) await this.#reporter.reportTrip();
  }

  share(state: Command['state']): void {
    this.#follower.submit();
    this.#commandId = this.#commands.give(this.#machine.name, state);
  }

  changed(cause: Cause): void {
    const { state } = this.#machine.phase;
    this.#follower.changed(cause);
    if (state === 'closed') this.#reporter.withdraw();
    else this.#reporter.hush();
    if (cause !== 'call' && state !== 'half-open') this.#turn.release();
  }

  weighed(permit: Permit, verdict: Verdict): void {
    if (permit.phase.state === 'half-open') this.#probed(verdict);
    else if (verdict === 'failure') this.#failed();
    else if (verdict === 'success') {
      this.#reporter.withdraw();
      if (permit.number > this.#admittedBefore) this.#finish('success');
    }
  }

  /** A circuit that is open only here probes for itself. */
  delayProbe(): number | undefined {
    const outage = this.#outage;
    return outage && this.#turn.request(outage);
  }

  leave(): void {
    this.#reporter.withdraw();
    this.#turn.release();
  }

  /** The fleet's outage, unless this process knows of something later that ends it. */
  get #outage(): Outage | undefined {
    const { name } = this.#machine;
    const outage = this.#link.record(name)?.outage;
    if (!outage || outage.since === this.#finishing || this.#commands.isPending(name))
      return undefined;
    const overAt = Math.max(this.#endedAt, this.#commands.newest(name)?.at ?? 0);
    return outage.since >= overAt && outage.lapsesAt > this.#link.clock.now() ? outage : undefined;
  }

  #follow(outage: Outage): void {
    if (outage.since !== this.#break?.since) this.#admittedBefore = this.#machine.admitted;
    this.#break = outage;
    const ms = Math.min(Math.max(0, outage.breakEndsAt - this.#link.clock.now()), MAX_DURATION);
    this.#reporter.hush();
    this.#turn.beginBreak(outage, ms);
    this.#follower.takeBreak(ms, outage.failedProbes);
  }

  #failed(): void {
    const {
      phase,
      health: { evidence },
    } = this.#machine;
    const outage = this.#outage;
    if (outage) this.#follow(outage);
    else if (phase.state === 'closed') {
      if (evidence.streak >= MIN_STREAK) this.#reporter.reportSoon();
    } else if (this.#follower.cause === 'call') void this.#reporter.reportTrip();
  }

  /** A failed probe of a circuit that is open only here is not reported: it is no news. */
  #probed(verdict: Verdict): void {
    const machine = this.#machine;
    const wait = machine.retryAfter();
    if (verdict === 'ignore') {
      if (wait === 0) this.#turn.release();
    } else if (verdict === 'failure') this.#turn.fail(wait);
    else if (machine.phase.state === 'half-open') this.#turn.carryOn();
    else {
      this.#turn.forget();
      this.#finish('probe');
    }
  }

  #finish(by: Ending['by']): void {
    const since = this.#outage?.since;
    if (since === undefined) return;
    this.#finishing = since;
    void this.#link.send(this.#machine.name, { type: 'finish', since, by }).then(() => {
      if (this.#finishing === since) this.#finishing = undefined;
    });
  }
}
