-- Leases requests that can start now, each with its host's slot and turn. Expired leases are taken back first.
-- args: pool, worker, room, most_unwritten, runs (each {id, the revision of its facts that the spider has}), claiming
-- result: leases.Claim

take_back(redis.call('ZRANGEBYSCORE', 'll:deadlines', '-inf', now, 'LIMIT', 0, 1000), true)
for _, known in ipairs(args.runs) do
  if read_run(known[1]) then end_backoffs(read_run(known[1]), now, 1000) end
end
save_hosts()

local leases, records, deadlines, facts = {}, {}, {}, {}
local room, soonest = args.room, now + 1000
-- From the clock, so that tokens still grow after a restart that lost the last second.
local token = math.max(clock[1] * 1000000 + clock[2], tonumber(redis.call('GET', 'll:token')) or 0)
local deadline = string.format('%d', now + LEASE)

-- A probe comes from anywhere in the queue, so that one broken section does not pass for a dead host. The first is
-- from its far end.
local function pop(run, name, count, probing)
  local key = queue_key(run, name)
  if run.ranked then return pop_ranked(key, count, probing and token % redis.call('ZCARD', key) or 0) end
  if probing and hosts[name].probes == 0 then return redis.call('RPOP', key, count) end
  if probing then
    local position = token % redis.call('LLEN', key)
    local probe = redis.call('LINDEX', key, position)
    redis.call('LSET', key, position, redis.call('LINDEX', key, 0))
    redis.call('LSET', key, 0, probe)
  end
  return redis.call('LPOP', key, count)
end

local function claim_from(run, name, most)
  local host, share = edit_host(name), share_of(name, run)
  local excuse, count = given_up(host), math.min(most, share.queued)
  if not excuse then count = take_turns(name, math.min(count, free_slots(name, share))) end
  if count == 0 then return 0 end
  for _, entry in ipairs(pop(run, name, count, is_broken(host) and not excuse)) do
    token = token + 1
    local spelt = string.format('%d', token)
    if not excuse then host.turn = spelt end
    leases[#leases + 1] = {spelt, run.id, entry, excuse or '', not share.delay}
    records[#records + 1] = spelt
    records[#records + 1] = cmsgpack.pack({run.id, name, args.worker, entry})
    deadlines[#deadlines + 1] = deadline
    deadlines[#deadlines + 1] = spelt
  end
  share.queued, share.leased = share.queued - count, share.leased + count
  host.busy, edit_run(run.id).leased = host.busy + count, run.leased + count
  return count
end

local function tell_facts(run, revision)
  for _, key in ipairs(redis.call('ZRANGEBYSCORE', run_key(run.id, 'revisions'), revision + 1, '+inf')) do
    facts[#facts + 1] = {run.id, run.revision, key, redis.call('HGET', run_key(run.id, 'facts'), key)}
  end
end

local served = {}
for position, known in ipairs(args.runs) do
  local run = read_run(known[1])
  if is_running(run) and run.pool == args.pool then
    if run.revision > known[2] then tell_facts(run, known[2]) end
    local allowance = math.ceil(room / (#args.runs - position + 1))
    if run.max_pages > 0 then allowance = math.min(allowance, run.max_pages - run.settled - run.leased) end
    if run.max_bytes > 0 and run.bytes >= run.max_bytes then allowance = 0 end
    if run.unwritten >= (args.most_unwritten or math.huge) then
      edit_run(run.id).throttled = true
      soonest = math.min(soonest, now + 50)
    elseif allowance > 0 then
      served[#served + 1] = run
      for _, name in ipairs(redis.call('ZRANGEBYSCORE', run_key(run.id, 'due'), '-inf', now, 'LIMIT', 0, allowance)) do
        if allowance == 0 then break end
        local count = claim_from(run, name, allowance)
        allowance, room = allowance - count, room - count
      end
    end
  end
end

if #leases > 0 then
  call_with('HSET', 'll:leases', records)
  call_with('ZADD', 'll:deadlines', deadlines)
  redis.call('SET', 'll:token', string.format('%d', token))
end
save_hosts()
for _, run in ipairs(served) do
  for _, name in ipairs({'due', 'later'}) do
    local first = redis.call('ZRANGEBYSCORE', run_key(run.id, name), '-inf', soonest, 'WITHSCORES', 'LIMIT', 0, 1)
    soonest = tonumber(first[2]) or soonest
  end
  if soonest <= now then wake(run) end
end
save_runs()
return cmsgpack.pack({leases, math.max(soonest - now, 0), redis.call('SMEMBERS', 'll:pool:' .. args.pool), facts})
