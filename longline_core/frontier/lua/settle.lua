-- Ends leases and, in the same step, queues what their pages led to. A report whose lease is gone changes nothing.
-- args: reports (each a leases.Report)
-- result: leases.Settled

local MOST_ALERTS, MOST_OTHER_HOSTS, MOST_HOPS = 100, 1000, 20

-- The set of hops that lead from `target` to `source`, both included, or nil if none do. Two linked pages that redirect
-- to each other have both been seen, so neither chain would ever meet itself.
local function loop_through(run, source, target)
  local hops = {}
  for _ = 1, MOST_HOPS do
    if not target then return end
    hops[target] = true
    if target == source then return hops end
    target = redis.call('HGET', run_key(run.id, 'redirects'), target)
  end
end

-- A cookie gate is fetched once, however many pages redirected to it, and it leads back to one of them at most. So
-- the others are asked again when it has answered. A page is {id, host, entry, depth}, as `offer` takes it.

local function ask_again(run, page)
  offer(run, {page[1], page[2], asked_again(page[3]), page[4]})
end

local function ask_past_gate(run, page)
  redis.call('HINCRBY', run_key(run.id, 'gated'), page[1], 1)
  ask_again(run, page)
end

local function wait_behind(run, target, page)
  redis.call('ZADD', run_key(run.id, 'behind'), 0, target .. ' ' .. cmsgpack.pack(page))
end

local function behind(command, run, target)
  return redis.call(command, run_key(run.id, 'behind'), '[' .. target .. ' ', '(' .. target .. '!')
end

-- The hops of the gate's own loop are on their way already.
local function open_gate(run, gate, loop)
  redis.call(loop and 'HSET' or 'HSETNX', run_key(run.id, 'gates'), gate, loop and 'returns' or 'sets')
  for _, member in ipairs(behind('ZRANGEBYLEX', run, gate)) do
    local page = cmsgpack.unpack(string.sub(member, #gate + 2))
    if not (loop and loop[page[1]]) then ask_past_gate(run, page) end
  end
  behind('ZREMRANGEBYLEX', run, gate)
end

-- The first time, the page may have been sent before the cookie came. The second, the cookie has expired.
local function meet_gate(run, page, gate, kind)
  local times = redis.call('HGET', run_key(run.id, 'gated'), page[1])
  if not times then
    ask_past_gate(run, page)
  elseif times == '1' and kind == 'returns' then
    if behind('ZLEXCOUNT', run, gate[1]) == 0 then ask_again(run, gate) end
    wait_behind(run, gate[1], page)
  end
end

-- A hop is a gate if it leads back to a page that led to it, or if several led to it and it sets a new cookie.
local function follow_redirect(run, page, request, has_new_fact)
  local source, target, tally = page[1], request[1], string.sub(request[3], 2, 2)
  redis.call('HSET', run_key(run.id, 'redirects'), source, target)
  local queued = offer(run, request)
  if tally == 'u' then return end
  local loop = (tally == 'a' or not queued) and loop_through(run, source, target)
  if loop then
    if not queued then ask_again(run, request) end
    for hop in pairs(loop) do
      if hop ~= target then open_gate(run, hop, loop) end
    end
    return
  end
  local own_kind, kind = unpack(redis.call('HMGET', run_key(run.id, 'gates'), source, target))
  if own_kind or (has_new_fact and behind('ZLEXCOUNT', run, source) > 1) then open_gate(run, source) end
  if kind and not queued then
    meet_gate(run, page, request, kind)
  elseif string.sub(page[3], 2, 2) == 'c' and request[2] ~= '' then
    wait_behind(run, target, page)
  end
end

-- Says whether one of the report's facts has a key that the run did not have.
local function note(run, report)
  local has_new_fact = false
  for key, value in pairs(report.facts or {}) do
    run.revision = run.revision + 1
    has_new_fact = redis.call('HSET', run_key(run.id, 'facts'), key, value) == 1 or has_new_fact
    redis.call('ZADD', run_key(run.id, 'revisions'), run.revision, key)
  end
  if report.other_hosts then
    for name, count in pairs(report.other_hosts) do
      redis.call('ZINCRBY', run_key(run.id, 'others'), count, name)
    end
    redis.call('ZREMRANGEBYRANK', run_key(run.id, 'others'), 0, -MOST_OTHER_HOSTS - 1)
  end
  if report.alert and redis.call('SCARD', run_key(run.id, 'alerts')) < MOST_ALERTS then
    redis.call('SADD', run_key(run.id, 'alerts'), report.alert)
  end
  return has_new_fact
end

local function put_off(run, name, report, entry)
  local share = share_of(name, run)
  share.later = share.later + 1
  entry = string.sub(entry, 1, 2) .. report.again
  redis.call('ZADD', run_key(run.id, 'later'), now + (report.wait or 0), cmsgpack.pack({report.token, name, entry}))
  wake(run)
end

local function conclude(run, name, report, entry, has_new_fact)
  for _, request in ipairs(report.links or {}) do
    offer(run, request)
  end
  if report.redirect then
    local source, request = unpack(report.redirect)
    follow_redirect(run, {source, name, entry, request[4]}, request, has_new_fact)
  end
  run.work = run.work - 1
  run.bytes, run.unwritten = run.bytes + (report.size or 0), run.unwritten + (report.published or 0)
  if string.sub(entry, 2, 2) == 'c' then
    run.settled, run.counts[report.outcome] = run.settled + 1, run.counts[report.outcome] + 1
  end
end

local tokens, accepted, events = {}, {}, {}
for position, report in ipairs(args.reports) do
  tokens[position] = report.token
end
end_leases(tokens, function(position, run, name, entry)
  local report, host = args.reports[position], hosts[name]
  accepted[#accepted + 1] = position - 1
  if report.signal then
    local event = learn(name, run, report)
    if event then events[#events + 1] = {run.id, event} end
  elseif host.turn == report.token and host.next == host.turn_ends then
    host.next = now  -- the host was not asked, so the next request may have this turn
  end
  local has_new_fact = note(run, report)
  if report.again then
    put_off(run, name, report, entry)
  else
    conclude(run, name, report, entry, has_new_fact)
  end
end)
return finish({accepted, events})
