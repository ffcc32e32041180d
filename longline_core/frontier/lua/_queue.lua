-- Entries, and the leases on them.
--
-- An entry is a digit, a letter and a request as JSON. The digit is how often its lease has expired. The letter is
-- its tally: "c" counts as one of the run's requests, "a" asks again for one that does, "u" gets no row.

local LEASE = 15000

local function queue_key(run, name)
  return run_key(run.id, 'queue:' .. name)
end

-- A ranked run's queues are sorted sets. What follows an entry's digit and letter gives its place, so those go last.
local function enqueue_ranked(run, name, entry, share)
  local added = redis.call('ZADD', queue_key(run, name), 0, string.sub(entry, 3) .. string.sub(entry, 1, 2))
  share.queued = share.queued + added
  if added == 0 then edit_run(run.id).work = run.work - 1 end  -- sent twice, because a reply was lost
end

local function pop_ranked(key, count, position)
  local members, entries = redis.call('ZRANGE', key, position, position + count - 1), {}
  redis.call('ZREMRANGEBYRANK', key, position, position + count - 1)
  for at, member in ipairs(members) do
    entries[at] = string.sub(member, -2) .. string.sub(member, 1, -3)
  end
  return entries
end

local function enqueue(run, name, entry, command)
  local share = share_of(name, run)
  if run.ranked then return enqueue_ranked(run, name, entry, share) end
  share.queued = share.queued + 1
  redis.call(command or 'RPUSH', queue_key(run, name), entry)
end

local function asked_again(entry)
  return '0a' .. string.sub(entry, 3)
end

-- Queues {id, host, entry, depth} unless it was seen, and says whether it did. The id's first four characters pick
-- one of 65,536 buckets and the rest is a 64-bit integer, so that Redis keeps each bucket as a packed array.
local function offer(run, request)
  local id, name, entry, depth = unpack(request)
  local tally = string.sub(entry, 2, 2)
  local bucket, member = run_key(run.id, 'seen:' .. string.sub(id, 1, 4)), string.sub(id, 5)
  if tally ~= 'a' and run.by_depth then
    local least = tonumber(redis.call('HGET', bucket, member))
    if least and (least <= depth or tally == 'u') then return false end
    redis.call('HSET', bucket, member, depth)
    if least then entry, tally = asked_again(entry), 'a' end
  elseif tally ~= 'a' and redis.call('SADD', bucket, member) == 0 then
    return false
  end
  if tally == 'c' then run.known = run.known + 1 end
  run.work = run.work + 1
  enqueue(run, name, entry)
  return true
end

-- Ends the leases among `tokens` that still stand, and frees their slots. Calls `handle(position, run, host, entry)`
-- for each.
local function end_leases(tokens, handle)
  for first = 1, #tokens, 1000 do
    local slice = {unpack(tokens, first, math.min(first + 999, #tokens))}
    local found = redis.call('HMGET', 'll:leases', unpack(slice))
    redis.call('HDEL', 'll:leases', unpack(slice))
    redis.call('ZREM', 'll:deadlines', unpack(slice))
    for position, stored in ipairs(found) do
      if stored then
        local id, name, _, entry, slot_freed = unpack(cmsgpack.unpack(stored))
        local run, host = edit_run(id), edit_host(name)
        if not slot_freed then host.busy = host.busy - 1 end
        if run then
          local share = share_of(name, run)
          share.leased, run.leased = share.leased - 1, run.leased - 1
          handle(first + position - 1, run, name, entry)
        end
      end
    end
  end
end

-- Puts leased requests back at the head of their queues. `blame` counts it as an expiry.
local function take_back(tokens, blame)
  end_leases(tokens, function(_, run, name, entry)
    local expiries = math.min(tonumber(string.sub(entry, 1, 1)) + (blame and 1 or 0), 9)
    enqueue(run, name, expiries .. string.sub(entry, 2), 'LPUSH')
  end)
end

-- The tokens of the leases whose field at `position` (1: run, 3: worker) has this value.
local function leases_where(position, value)
  local all, tokens = redis.call('HGETALL', 'll:leases'), {}
  for at = 1, #all, 2 do
    if cmsgpack.unpack(all[at + 1])[position] == value then tokens[#tokens + 1] = all[at] end
  end
  return tokens
end

-- Queues up to `most` retries whose backoff ends by `time`.
local function end_backoffs(run, time, most)
  local due = redis.call('ZRANGEBYSCORE', run_key(run.id, 'later'), '-inf', time, 'LIMIT', 0, most)
  call_with('ZREM', run_key(run.id, 'later'), due)
  for position = #due, 1, -1 do
    local _, name, entry = unpack(cmsgpack.unpack(due[position]))
    local share = share_of(name, run)
    share.later = share.later - 1
    enqueue(run, name, entry, 'LPUSH')
  end
end
