import { FORMAT, type Command, type Ending, type Report } from './fleet-record';

/** The break that an operation is about. If the fleet has moved on, the operation does nothing. */
export interface Fence {
  since: number;
  failedProbes: number;
}

/** What a process can ask of one circuit's record. Redis keeps order; it judges no evidence. */
export type Operation = Change & {
  /** A malformed record's text. If Redis still holds that, it counts as no record. */
  unreadable?: string;
};

type Change =
  /** Replaces or withdraws the sender's report, and drops all from before it `joinedAt`. */
  | { type: 'report'; report?: Report; joinedAt?: number }
  /** Only if the record is still at `revision`. */
  | { type: 'open'; revision: number; ms: number }
  | ({ type: 'claim'; ms: number; probing: boolean } & Fence)
  | ({ type: 'release' | 'lapse' } & Fence)
  | ({ type: 'reopen'; ms: number } & Fence)
  | { type: 'finish'; since: number; by: Ending['by'] }
  /** With `after`, it is being given now. Without, it stands only if nothing newer than `at` does. */
  | ({ type: 'command'; after?: number } & Command);

/** How long a report counts. */
const REPORT_LIFE = 10_000;
/** More reporters than this add nothing to a decision, and would slow every report. */
const MAX_REPORTS = 32;
/** Without this, callers too quiet to use a lease before it ends would never probe. */
const LAPSE = 15_000;
/** How long a process may be cut off and still learn how an outage ended. */
const ENDING_LIFE = 60_000;
/** How long a process may be cut off and still learn of a `close()`, and not bring an isolation back. */
export const CLOSE_LIFE = 86_400_000;

const NOW = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)`;

/** KEYS: version, index. Gives the time, the version and the names of the circuits that have a record. */
export const LIST = `${NOW}
return { now, redis.call('GET', KEYS[1]) or '', redis.call('ZRANGEBYSCORE', KEYS[2], now, '+inf') }`;

/**
 * KEYS: version, index, record, reports. ARGV: channel, name, member, deadline, operation, and an id
 * for a new history. Gives JSON: `now`, then `late` or the `record` (as text) and any `reports`.
 */
export const OPERATE = `${NOW}
local channel, name, member, op = ARGV[1], ARGV[2], ARGV[3], cjson.decode(ARGV[5])
if now > tonumber(ARGV[4]) then return cjson.encode({ now = now, late = true }) end
local reply = { now = now }

local function load(key)
  local text = redis.pcall('GET', key)
  local ok, value = pcall(cjson.decode, text)
  if ok and type(value) == 'table' and type(value.v) == 'number' then return value, text end
  return nil, text
end

local function keep(key, expiresAt)
  if expiresAt then redis.call('PEXPIREAT', key, expiresAt) else redis.call('PERSIST', key) end
end

-- The time of a change: after the one before, even within a millisecond or on a clock set back.
local function stamp(record) return math.max(now, record.revision + 1) end
local function isIsolated(record) return record.command and record.command.state == 'isolated' end
local function isFenced(outage)
  return outage and outage.since == op.since and outage.failedProbes == op.failedProbes
end
local function mayProbe(outage)
  local lease = isFenced(outage) and outage.lease
  return isFenced(outage) and (not lease or lease.owner == member or lease.endsAt <= now)
end
local function beginBreak(record, since, failedProbes)
  local endsAt = now + op.ms
  record.outage = { since = since, failedProbes = failedProbes, breakEndsAt = endsAt, lapsesAt = endsAt + ${LAPSE} }
  return true
end

-- Each operation changes the record in place, and returns true if it did.
local operations = {}
function operations.report(record, outage)
  if outage or isIsolated(record) then return end
  local stored, reports, count = load(KEYS[4]), {}, 0
  local oldest = math.max(now - ${REPORT_LIFE}, op.joinedAt or 0)
  for id, report in pairs(stored and stored.v == ${FORMAT} and type(stored.by) == 'table' and stored.by or {}) do
    if id ~= member and type(report) == 'table' and (tonumber(report.at) or 0) > oldest then
      reports[id], count = report, count + 1
    end
  end
  if op.report and count < ${MAX_REPORTS} then
    op.report.at = now
    reports[member] = op.report
  end
  if next(reports) then
    redis.call('SET', KEYS[4], cjson.encode({ v = ${FORMAT}, by = reports }), 'PX', ${REPORT_LIFE})
  else
    redis.call('DEL', KEYS[4])
  end
  reply.reports = reports
end
function operations.open(record, outage)
  if outage or isIsolated(record) or record.revision ~= op.revision then return end
  record.ending = nil
  return beginBreak(record, stamp(record), 0)
end
function operations.claim(record, outage)
  if not mayProbe(outage) then return end
  outage.lease = { owner = member, endsAt = now + op.ms }
  if op.probing then outage.lapsesAt = math.max(outage.lapsesAt, now + ${LAPSE}) end
  return true
end
function operations.release(record, outage)
  if not mayProbe(outage) or not outage.lease then return end
  outage.lease = nil
  return true
end
function operations.reopen(record, outage)
  return mayProbe(outage) and beginBreak(record, outage.since, outage.failedProbes + 1)
end
function operations.lapse(record, outage)
  if not mayProbe(outage) then return end
  record.outage = nil
  return true
end
function operations.finish(record, outage)
  if not outage or outage.since ~= op.since then return end
  record.outage, record.ending = nil, { at = stamp(record), by = op.by }
  return true
end
function operations.command(record, outage)
  local latest = record.command and record.command.at or 0
  if record.command and record.command.id == op.id then return end
  local at = op.after and math.max(stamp(record), latest + 1, op.after + 1) or op.at
  if at <= latest then return end
  record.command, record.ending = { id = op.id, state = op.state, at = at }, nil
  if op.after or op.state == 'isolated' or outage and outage.since < at then record.outage = nil end
  return true
end

local function apply(record)
  if record.outage and record.outage.lapsesAt <= now then record.outage = nil end
  if not operations[op.type](record, record.outage) then return nil end
  record.name, record.revision = name, math.max(stamp(record), record.command and record.command.at or 0)
  record.expiresAt = not isIsolated(record) and math.max(
    now + 1000,
    record.command and record.command.at + ${CLOSE_LIFE} or 0,
    record.outage and record.outage.lapsesAt or 0,
    record.ending and record.ending.at + ${ENDING_LIFE} or 0) or nil
  return record
end

-- A record of another format is left alone. One that cannot be read gives way to the next change.
local record, text = load(KEYS[3])
if text then reply.record = type(text) == 'string' and text or '' end
if record and record.v ~= ${FORMAT} then return cjson.encode(reply) end
local ok, changed = false, nil
if record and text ~= op.unreadable then ok, changed = pcall(apply, record) end
if not ok then
  reply.discarded, reply.record = reply.record and true, nil
  changed = apply({ v = ${FORMAT}, revision = 0 })
end
if not changed then return cjson.encode(reply) end

reply.record = cjson.encode(changed)
redis.call('SET', KEYS[3], reply.record)
keep(KEYS[3], changed.expiresAt)
redis.call('DEL', KEYS[4])

local version = load(KEYS[1])
local isSound = version and version.v == ${FORMAT} and type(version.history) == 'string' and version.history ~= ''
  and type(version.changes) == 'number' and string.match(version.changes, '^%d+$')
if not isSound then
  version = { v = ${FORMAT}, history = ARGV[6], changes = 0 }
end
version.changes = version.changes + 1
redis.call('SET', KEYS[1], cjson.encode(version))

-- The index and the version last as long as the longest-lived record.
redis.call('ZREMRANGEBYSCORE', KEYS[2], '-inf', now)
redis.call('ZADD', KEYS[2], changed.expiresAt or '+inf', name)
local last = redis.call('ZRANGE', KEYS[2], -1, -1, 'WITHSCORES')[2]
for index = 1, 2 do keep(KEYS[index], last ~= 'inf' and last) end

redis.call('PUBLISH', channel, cjson.encode({ v = ${FORMAT}, now = now, version = version, record = changed }))
return cjson.encode(reply)`;
