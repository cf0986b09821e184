-- All that changes the fleet's keys. It orders and fences writes, and knows none of the rules of admission.
--
--   counters      hash: format, the last lease, the last entry of the log
--   leases        sorted set: "owner:lease" by the time that it runs out
--   batches       hash: a lease's last batch, and what came of it
--   log           stream: "time by op JSON", "time by evict LEASE" or "time by join"
--   desk          hash: the admission state after one entry
--   records:NAME  list: "seq at JSON"
--   thread:NAME   hash: id, user, title, turns
--   threads, threads:USER      sorted sets of names, by when each was last asked something
--   spend:DAY, spend:DAY:USER  hashes: "spent held" by "owner user"
--   charging      set of models

local FORMAT = '1'
local KEPT_ENTRIES = 8192
local SPEND_KEPT_SECONDS = 32 * 86400

local taken = 0
local function take()
  taken = taken + 1
  return ARGV[taken]
end

local prefix, action, owner, lease_ms = take(), take(), take(), tonumber(take())
local function on(key, command, ...)
  return redis.call(command, prefix .. key, ...)
end
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local lease

local function append(entry)
  local number = on('counters', 'HINCRBY', 'entry', 1)
  on('log', 'XADD', string.format('%d-0', number), 'entry', string.format('%d %d ', now, lease) .. entry)
end

local function evict(member)
  on('leases', 'ZREM', member)
  on('batches', 'HDEL', member)
  append('evict ' .. string.match(member, ':(%d+)$'))
end

local function renew(member)
  on('leases', 'ZADD', now + lease_ms, member)
  for _, late in ipairs(on('leases', 'ZRANGEBYSCORE', '-inf', now)) do
    evict(late)
  end
end

if action == 'join' then
  on('counters', 'HSETNX', 'format', FORMAT)
  if on('counters', 'HGET', 'format') ~= FORMAT then
    return false
  end
  -- If the log no longer goes on from the saved desk, nobody can know who has a slot, so all start afresh.
  local saved, last = tonumber(on('desk', 'HGET', 'entry') or 0), tonumber(on('counters', 'HGET', 'entry') or 0)
  if last > saved and #on('log', 'XRANGE', saved + 1, saved + 1) == 0 then
    for _, key in ipairs({ 'leases', 'batches', 'desk', 'log' }) do
      on(key, 'DEL')
    end
    on('desk', 'HSET', 'entry', last)
  end
  lease = on('counters', 'HINCRBY', 'lease', 1)
  append('join')
  for _, member in ipairs(on('leases', 'ZRANGE', 0, -1)) do
    if string.sub(member, 1, #owner) == owner then
      evict(member)
    end
  end
  renew(owner .. ':' .. lease)
  local desk = on('desk', 'HMGET', 'entry', 'state')
  return { lease, desk[1], desk[2] }
end

lease = tonumber(take())
local member, batch = owner .. ':' .. lease, take() .. ' '
if not on('leases', 'ZSCORE', member) then
  return false
end
-- A batch is sent again when its reply was lost, and must not be carried out twice.
local last = on('batches', 'HGET', member)
if last and string.sub(last, 1, #batch) == batch then
  return string.sub(last, #batch + 1)
end
on('batches', 'HSET', member, batch)

-- Each takes its own arguments, and returns false if it is refused.
local jobs = {}

function jobs.renew()
  renew(member)
end

function jobs.resign()
  evict(member)
end

function jobs.op()
  append('op ' .. take())
end

function jobs.desk()
  local entry, state = tonumber(take()), take()
  if entry > tonumber(on('desk', 'HGET', 'entry') or 0) then
    on('desk', 'HSET', 'entry', entry, 'state', state)
    on('log', 'XTRIM', 'MINID', math.max(entry - KEPT_ENTRIES, 0))
  end
end

function jobs.rows()
  local name, id, user, position, count = take(), take(), take(), tonumber(take()), tonumber(take())
  local fits = on('records:' .. name, 'LLEN') == position
  for _ = 1, count do
    local row, at, title, turns = take(), take(), take(), take()
    if fits then
      on('records:' .. name, 'RPUSH', row)
    end
    if fits and turns ~= '' then
      local before = tonumber(on('thread:' .. name, 'HGET', 'turns') or 0)
      on('thread:' .. name, 'HSET', 'id', id, 'user', user, 'turns', math.max(before, tonumber(turns)))
      on('thread:' .. name, 'HSETNX', 'title', title)
      on('threads', 'ZADD', at, name)
      on('threads:' .. user, 'ZADD', at, name)
    end
  end
  return fits
end

function jobs.delete()
  local name, user, count = take(), take(), tonumber(take())
  if on('records:' .. name, 'LLEN') ~= count then
    return false
  end
  on('records:' .. name, 'DEL')
  on('thread:' .. name, 'DEL')
  on('threads', 'ZREM', name)
  on('threads:' .. user, 'ZREM', name)
end

function jobs.spend()
  local day, user, balance = take(), take(), take()
  for _, key in ipairs({ 'spend:' .. day, 'spend:' .. day .. ':' .. user }) do
    on(key, 'HSET', owner .. ' ' .. user, balance)
    on(key, 'EXPIRE', SPEND_KEPT_SECONDS)
  end
end

function jobs.charging()
  on('charging', 'SADD', take())
end

local outcomes = {}
while taken < #ARGV do
  outcomes[#outcomes + 1] = jobs[take()]() == false and '0' or '1'
end
local reply = table.concat(outcomes)
if on('leases', 'ZSCORE', member) then
  on('batches', 'HSET', member, batch .. reply)
end
return reply
