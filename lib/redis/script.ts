import { MAX_NAME } from '../support/rules';
import { FORMAT, MAX_QUEUE, MAX_RECORDS, MAX_TEXT, type Command } from './fleet-record';
import type { Ending, Outage, Report } from './fleet-record';

/** What a process tells the fleet of a failure. Its own break has `ms` to run. */
export type Failure = Pick<Outage, 'reason' | 'lastHandled'> & { ms: number };

/** What a process can ask of one circuit's record. Redis keeps order; it judges no evidence. */
export type Operation =
  /** Replaces or withdraws the sender's report, and drops all from before it `joinedAt`. */
  | { type: 'report'; report?: Report; joinedAt?: number }
  /** Only if the record is still at `revision`. */
  | ({ type: 'open'; revision: number; reporters: string[] } & Failure)
  /** The probe that went out `at` has `failed`, or is still unanswered. */
  | ({ type: 'probe'; since: number; at: number; failed: boolean } & Failure)
  | { type: 'finish'; since: number; by: Ending['by'] }
  /** With `after`, it is being given now. Without, it stands only if nothing newer than `at` does. */
  | ({ type: 'command'; after?: number } & Command);

/** Probes that go out within this time of each other say the same. */
export const SAME_TURN = 250;
/** How long a report counts. */
const REPORT_LIFE = 10_000;
/** More reporters than this add nothing to a decision, and would slow every report. */
const MAX_REPORTS = 32;
/** How long after a break an outage is remembered if nobody probes. */
const LAPSE = 15_000;
/** How long a process may be cut off and still learn how an outage ended. */
export const ENDING_LIFE = 60_000;
/** How long a process may be cut off and still learn of a `close()`, and not bring an isolation back. */
export const CLOSE_LIFE = 86_400_000;

/**
 * All that the fleet asks of Redis. KEYS begin with the version and the index, and ARGV with a mode.
 *
 * - `list` gives the time, the version and the names in the index, isolated circuits first.
 * - `read` takes records' keys and names, and gives the time, the version and each record or ''.
 * - `operate` takes the keys of a record and its reports, and the ARGV below. It gives JSON.
 */
export const SCRIPT = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

-- '' if there is no such key. What is too long comes cut short, and what is no string as '?'.
local function textOf(key)
  local text = redis.pcall('GETRANGE', key, 0, ${MAX_TEXT})
  return type(text) == 'string' and text or '?'
end

if ARGV[1] ~= 'operate' then
  local reply = { now, textOf(KEYS[1]) }
  if ARGV[1] == 'list' then
    for _, name in ipairs(redis.call('ZREVRANGEBYSCORE', KEYS[2], '+inf', now, 'LIMIT', 0, ${MAX_RECORDS + 1})) do
      reply[#reply + 1] = string.sub(name, 1, ${4 * MAX_NAME})
    end
  end
  -- A record that the index has lost is lost too, for a process that starts.
  for i = 3, #KEYS do reply[i] = redis.call('ZSCORE', KEYS[2], ARGV[i - 1]) and textOf(KEYS[i]) or '' end
  return reply
end

local channel, name, member, deadline, newHistory, unreadable = ARGV[2], ARGV[3], ARGV[4], ARGV[5], ARGV[6], ARGV[7]
if now > tonumber(deadline) then return cjson.encode({ now = now, late = true }) end
local op, reply = cjson.decode(ARGV[8]), { now = now }

local function load(key)
  local text = textOf(key)
  local ok, value = pcall(cjson.decode, text)
  return ok and type(value) == 'table' and type(value.v) == 'number' and value or nil, text
end
local function keep(key, expiresAt)
  if expiresAt then redis.call('PEXPIREAT', key, expiresAt) else redis.call('PERSIST', key) end
end
-- The time of a change: after the one before, even within a millisecond or on a clock set back.
local function stamp(record) return math.max(now, record.revision + 1) end
local function isIsolated(record) return record.command and record.command.state == 'isolated' end
local function addFailure(outage, at)
  local queue, before = outage.queue or {}, outage.probedAt or 0
  -- The first in the queue has had its turn, used or not, and the prober goes last.
  if at >= before + ${SAME_TURN} and queue[1] then table.insert(queue, (table.remove(queue, 1))) end
  if at > before - ${SAME_TURN} then
    for i = #queue, 1, -1 do if queue[i] == member then table.remove(queue, i) end end
    table.insert(queue, member)
    while #queue > ${MAX_QUEUE} do table.remove(queue, 1) end
    outage.probedAt, outage.queue = math.max(at, before), queue
  end
  outage.reason, outage.lastHandled = outage.reason or op.reason, op.lastHandled or outage.lastHandled
  outage.breakEndsAt, outage.lapsesAt = now + op.ms, math.max(outage.lapsesAt, now + op.ms + ${LAPSE})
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
  if op.report and count < ${MAX_REPORTS} then op.report.at, reports[member] = now, op.report end
  if next(reports) then redis.call('SET', KEYS[4], cjson.encode({ v = ${FORMAT}, by = reports }), 'PX', ${REPORT_LIFE})
  else redis.call('DEL', KEYS[4]) end
  reply.reports = reports
end
function operations.open(record, outage)
  if outage or isIsolated(record) or record.revision ~= op.revision then return end
  record.outage, record.ending = { since = stamp(record), failedProbes = 0, lapsesAt = 0, queue = op.reporters }, nil
  return addFailure(record.outage, now)
end
function operations.probe(record, outage)
  if not outage or outage.since ~= op.since then return end
  -- A large fleet that has fallen behind would otherwise publish every probe, and fall further.
  local queue = outage.queue or {}
  local isNews = op.at == outage.probedAt and queue[#queue] == member or op.at >= (outage.probedAt or 0) + ${SAME_TURN}
  if not isNews and #queue >= ${MAX_QUEUE} then return end
  -- A new break ends the lease that a process of version 1.0.0 may hold.
  if op.failed then outage.failedProbes, outage.lease = outage.failedProbes + 1, nil end
  return addFailure(outage, math.min(op.at, now))
end
function operations.finish(record, outage)
  if not outage or outage.since ~= op.since then return end
  record.outage, record.ending = nil, { at = stamp(record), by = op.by }
  return true
end
function operations.command(record, outage)
  local latest = record.command and record.command.at or 0
  if record.command and record.command.id == op.id then return not redis.call('ZSCORE', KEYS[2], name) end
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
    record.command and record.command.at + ${CLOSE_LIFE} or 0,
    record.outage and record.outage.lapsesAt or 0,
    record.ending and record.ending.at + ${ENDING_LIFE} or 0) or nil
  return record
end

-- A record of another format is left alone. One that cannot be read gives way to the next change.
local record, text = load(KEYS[3])
reply.record = text
if record and record.v ~= ${FORMAT} then return cjson.encode(reply) end
local ok, changed = false, nil
if record and text ~= unreadable then ok, changed = pcall(apply, record) end
if not ok then reply.record, reply.discarded, changed = '', text, apply({ v = ${FORMAT}, revision = 0 }) end
if not changed then return cjson.encode(reply) end

reply.record = cjson.encode(changed)
redis.call('SET', KEYS[3], reply.record)
keep(KEYS[3], changed.expiresAt)
redis.call('DEL', KEYS[4])

local version = load(KEYS[1])
local isSound = version and version.v == ${FORMAT} and type(version.history) == 'string' and version.history ~= ''
  and type(version.changes) == 'number' and string.match(version.changes, '^%d+$')
if not isSound then version = { v = ${FORMAT}, history = newHistory, changes = 0 } end
version.changes = version.changes + 1
redis.call('SET', KEYS[1], cjson.encode(version))

-- The index and the version last as long as the longest-lived record.
redis.call('ZREMRANGEBYSCORE', KEYS[2], '-inf', now)
redis.call('ZADD', KEYS[2], changed.expiresAt or '+inf', name)
local last = redis.call('ZRANGE', KEYS[2], -1, -1, 'WITHSCORES')[2]
for index = 1, 2 do keep(KEYS[index], last ~= 'inf' and last) end

redis.call('PUBLISH', channel, cjson.encode({ v = ${FORMAT}, now = now, version = version, record = changed }))
return cjson.encode(reply)`;
