import type { Cause } from '../circuit/circuit-observer';
import { monotonicClock } from '../circuit/clock';
import type { Permit } from '../circuit/permit';
import type { StateMachine } from '../circuit/state-machine';
import { close, isolate, open } from '../circuit/transitions';
import type { Verdict } from '../classify/outcome';
import { MAX_DURATION } from '../options/rules';
import { EvidenceReporter, MIN_STREAK } from './evidence-reporter';
import type { FleetLink } from './fleet-link';
import type { Command, Ending, Outage } from './fleet-record';
import { isSameBreak, ProbeTurn } from './probe-turn';
import type { SharedCommands } from './shared-commands';

/** One circuit's part in the fleet: what it tells the others, and when it follows them. */
export class FleetCircuit {
  readonly #machine: StateMachine;
  readonly #link: FleetLink;
  readonly #commands: SharedCommands;
  readonly #reporter: EvidenceReporter;
  readonly #turn: ProbeTurn;

  /** Why the circuit last changed phase, and when it last stopped calls for a reason of its own. */
  #cause: Cause = 'restore';
  #stoppedAt: number | undefined;
  // What has been acted on, so that nothing is acted on twice.
  #heardCommand: Command | undefined;
  #givenCommandId: string | undefined;
  #break: Outage | undefined;
  #endedAt: number | undefined;
  #finished: number | undefined;
  /** The calls admitted before the outage was heard of. Their success says nothing against it. */
  #admittedBefore = 0;
  /** The fleet's probe passed, which counts as this process's latest outcome. */
  #isVouchedFor = false;

  constructor(machine: StateMachine, link: FleetLink, commands: SharedCommands) {
    this.#machine = machine;
    this.#link = link;
    this.#commands = commands;
    this.#reporter = new EvidenceReporter(machine, link);
    this.#turn = new ProbeTurn(machine, link);
    this.changed('restore');
  }

  /** Brings the circuit in line with what is known of the fleet. */
  sync(): void {
    const { name } = this.#machine;
    if (this.#commands.isPending(name)) return;
    const command = this.#commands.newest(name);
    if (command && command !== this.#heardCommand) this.#obey(command);
    const outage = this.#outage;
    const ending = this.#link.record(name)?.ending;
    if (outage) this.#follow(outage);
    else if (ending && ending.at !== this.#endedAt) this.#recover(ending);
  }

  /** After time out of touch: tells the fleet of a break that is still running here. */
  async rejoin(): Promise<void> {
    this.sync();
    const machine = this.#machine;
    const isInBreak =
      machine.phase.state === 'open' && machine.retryAfter(machine.setup.latest) > 0;
    if (isInBreak && this.#cause !== 'hand' && !this.#outage) await this.#reporter.report();
  }

  share(state: Command['state']): void {
    this.#stoppedAt = undefined;
    this.#givenCommandId = this.#commands.give(this.#machine.name, state);
  }

  changed(cause: Cause): void {
    const { state } = this.#machine.phase;
    this.#cause = cause;
    this.#reporter.hush();
    if (state === 'closed') this.#reporter.withdraw();
    if (cause !== 'call' && state !== 'half-open') this.#turn.release();
    const isOwnReason =
      state === 'isolated'
        ? cause === 'attachment' || cause === 'restore'
        : state !== 'closed' && cause !== 'fleet';
    if (isOwnReason) this.#stoppedAt = monotonicClock.now();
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

  get #outage(): Outage | undefined {
    const { name } = this.#machine;
    const outage = this.#link.record(name)?.outage;
    const holds =
      outage && outage.lapsesAt > this.#link.clock.now() && outage.since !== this.#finished;
    return holds && !this.#commands.isPending(name) ? outage : undefined;
  }

  #failed(): void {
    const { phase, evidence } = this.#machine;
    const outage = this.#outage;
    if (outage) {
      this.#break = undefined;
      this.#follow(outage);
    } else if (phase.state === 'closed') {
      if (evidence.streak >= MIN_STREAK) this.#reporter.reportSoon();
    } else if (this.#cause === 'call') void this.#reporter.report();
  }

  /** A failed probe of a circuit that is open only here is not reported: it is no news. */
  #probed(verdict: Verdict): void {
    const machine = this.#machine;
    if (verdict === 'ignore') {
      if (machine.retryAfter(machine.setup.latest) === 0) this.#turn.release();
    } else if (verdict === 'failure') this.#turn.fail(machine.retryAfter(machine.setup.latest));
    else if (machine.phase.state === 'half-open') this.#turn.carryOn();
    else {
      this.#turn.forget();
      this.#finish('probe');
    }
  }

  #finish(by: Ending['by']): void {
    const since = this.#outage?.since;
    if (since === undefined) return;
    this.#finished = since;
    void this.#link.send(this.#machine.name, { type: 'finish', since, by }).then((result) => {
      if (!result) this.#finished = undefined;
    });
  }

  #obey(command: Command): void {
    const machine = this.#machine;
    const { state } = machine.phase;
    this.#heardCommand = command;
    if (command.id === this.#givenCommandId) return;
    if (command.state === 'isolated') this.#stoppedAt = undefined;
    if (command.state === state) return;
    if (command.state === 'isolated') isolate(machine, 'operator');
    else if (this.#isNews(command.at)) close(machine, 'operator');
  }

  #follow(outage: Outage): void {
    const machine = this.#machine;
    const { phase, evidence, totals } = machine;
    if (isSameBreak(outage, this.#break)) return;
    if (outage.since !== this.#break?.since) this.#admittedBefore = machine.admitted;
    this.#break = outage;

    const { failedProbes } = outage;
    const ms = Math.min(Math.max(0, outage.breakEndsAt - this.#link.clock.now()), MAX_DURATION);
    this.#turn.beginBreak(outage, ms);
    if (phase.state === 'closed') {
      // However many others fail, a process for which the dependency works keeps calling it.
      const isWell = evidence.streak === 0 && (totals.success > 0 || this.#isVouchedFor);
      if (!isWell) open(machine, 'fleet', ms, failedProbes);
    } else if (phase.state === 'open') {
      phase.until = Math.max(phase.until, machine.now() + ms);
      phase.failedProbes = failedProbes;
    }
  }

  #recover({ at, by }: Ending): void {
    const machine = this.#machine;
    const { phase, evidence } = machine;
    this.#endedAt = at;
    this.#turn.forget();
    this.#isVouchedFor ||= by === 'probe';
    if (phase.state === 'closed' || phase.state === 'isolated') return;
    if (by === 'probe') {
      if (this.#cause !== 'hand' && this.#isNews(at)) close(machine, 'fleet');
    } else if (this.#cause === 'fleet') {
      // The outage was no outage. What failed here still counts, so a sick process trips by itself.
      const { window, streak, lastHandled } = evidence;
      close(machine, 'fleet');
      Object.assign(evidence, { window, streak, lastHandled });
    }
  }

  /** A close from before the circuit stopped for its own reasons does not undo that. */
  #isNews(at: number): boolean {
    return this.#stoppedAt === undefined || at >= this.#link.clock.at(this.#stoppedAt);
  }
}
