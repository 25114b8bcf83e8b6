const { Member } = require('./member.cjs');
const { MemberProcess } = require('./member-process.cjs');
const { Origin } = require('./origin.cjs');
const { RedisServer } = require('./redis-server.cjs');
const { until } = require('./until.cjs');

const BEACON = 'beacon-';

/** A Redis, an origin and any number of members, all stopped together. */
class Testbed {
  #kind;
  #running = [];
  #members = 0;
  #beacons = 0;

  /** Runs `use` on a new testbed whose members have clients of that `kind`. */
  static async run(kind, use) {
    const bed = new Testbed();
    bed.#kind = kind;
    try {
      const clustered = kind.endsWith('cluster');
      bed.servers = [];
      while (bed.servers.length < (clustered ? 3 : 1)) {
        bed.servers.push(bed.#own(await RedisServer.start({ clustered })));
      }
      if (clustered) await RedisServer.formCluster(bed.servers);
      bed.redis = bed.servers[0];
      if (kind.endsWith('sentinel')) {
        [bed.replica, bed.sentinel] = (await RedisServer.guard(bed.redis)).map((it) =>
          bed.#own(it),
        );
      }
      bed.origin = bed.#own(await Origin.start());
      return await use(bed);
    } finally {
      for (const part of bed.#running.reverse()) await part.stop();
    }
  }

  /** A member in this process, not yet started. */
  member(options) {
    return this.#own(new Member(this.#options(options)));
  }

  /** A member in a process of its own, not yet started. */
  process(options) {
    return this.#own(new MemberProcess(this.#options(options)));
  }

  /** Members in this process that have read the fleet's state. */
  members(count, options) {
    return joined(Array.from({ length: count }, () => this.member(options)));
  }

  /** Members in processes of their own that have read the fleet's state. */
  processes(count, options) {
    return joined(Array.from({ length: count }, () => this.process(options)));
  }

  /** Resolves when the circuit, by default the origin's, is in `state` for all of `members`. */
  async reach(members, state, name) {
    for (const member of members) {
      await until(async () => (await member.snapshot(name)).state === state);
    }
  }

  /**
   * Resolves when each of two or more `members` has heard all that the others had to say, so that a
   * spec can assert what did not happen. Redis keeps order: a beacon that one isolates arrives after
   * whatever it sent before. The second round covers what the answers to the first set off.
   */
  async quiesce(members) {
    for (let round = 0; round < 2; round++) {
      for (const member of members) {
        const beacon = `${BEACON}${this.#beacons++}`;
        await member.isolate(beacon);
        await this.reach(members, 'isolated', beacon);
      }
    }
  }

  #options(options) {
    const id = `p${++this.#members}`;
    const { port } = this.sentinel ?? this.redis;
    return { id, origin: this.origin.url, port, kind: this.#kind, ...options };
  }

  #own(part) {
    this.#running.push(part);
    return part;
  }
}

async function joined(members) {
  await Promise.all(members.map((member) => member.join()));
  return members;
}

/** A member's events of these types, without those of the beacons. */
const eventsOf = (member, ...types) =>
  member.events.filter(({ type, name }) => types.includes(type) && !name.startsWith(BEACON));

module.exports = { Testbed, eventsOf };
