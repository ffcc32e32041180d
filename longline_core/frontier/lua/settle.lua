-- Ends leases and, in the same step, queues what their pages led to. A report whose lease is gone changes nothing.
-- args: reports (each a leases.Report)
-- result: leases.Settled

local MOST_ALERTS, MOST_OTHER_HOSTS, MOST_HOPS = 100, 1000, 20

-- Two linked pages that redirect to each other have both been seen, so neither chain would ever meet itself.
local function closes_a_loop(run, source, target)
  for _ = 1, MOST_HOPS do
    if not target or target == source then return target end
    target = redis.call('HGET', run_key(run.id, 'redirects'), target)
  end
end

local function follow_redirect(run, source, request)
  redis.call('HSET', run_key(run.id, 'redirects'), source, request[1])
  if not offer(run, request) and string.sub(request[3], 2, 2) == 'c' and closes_a_loop(run, source, request[1]) then
    offer(run, {request[1], request[2], asked_again(request[3]), request[4]})
  end
end

local function note(run, report)
  for key, value in pairs(report.facts or {}) do
    run.revision = run.revision + 1
    redis.call('HSET', run_key(run.id, 'facts'), key, value)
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
end

local function put_off(run, name, report, entry)
  local share = share_of(name, run)
  share.later = share.later + 1
  entry = string.sub(entry, 1, 2) .. report.again
  redis.call('ZADD', run_key(run.id, 'later'), now + (report.wait or 0), cmsgpack.pack({report.token, name, entry}))
  wake(run)
end

local function conclude(run, report, entry)
  for _, request in ipairs(report.links or {}) do
    offer(run, request)
  end
  if report.redirect then follow_redirect(run, unpack(report.redirect)) end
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
  note(run, report)
  if report.again then
    put_off(run, name, report, entry)
  else
    conclude(run, report, entry)
  end
end)
return finish({accepted, events})
