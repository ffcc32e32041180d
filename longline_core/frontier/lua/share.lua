-- A member's dealings with a standing run: says that it lives, queues requests, lets go of seeds, and frees the slots
-- of leases whose responses have ended. Opens the run if there is none.
-- args: run, worker, lives_for, state (runs.RunState), new_terms, seen (a set's key), requests (each a
--   standing.Offer), seeds_used (batch -> how many from its start), seeds_held (batches), answered (tokens)
-- result: standing.Shared
--
-- ll:run:RUN:members         zset    worker -> when it counts as gone
-- ll:run:RUN:seeds           hash    batch -> {key, kind, seeds, scores}, as seeds.lua took it
-- ll:run:RUN:seed_deadlines  zset    batch -> when it is put back

local run = edit_run(args.run)
local opened = not run
if opened then
  run = args.state
  run.started_at, runs[run.id], changed[run.id] = now, run, run
elseif args.new_terms then
  run.gap, run.concurrency, run.patience = args.state.gap, args.state.concurrency, args.state.patience
end
run.owned_until = now + LEASE
redis.call('ZADD', run_key(run.id, 'members'), now + args.lives_for, args.worker)

local duplicates = {}
for position, request in ipairs(args.requests or {}) do
  local fingerprint, name, entry = unpack(request)
  if fingerprint == '' or redis.call('SADD', args.seen, fingerprint) == 1 then
    run.work = run.work + 1
    enqueue(run, name, entry)
  else
    duplicates[#duplicates + 1] = position - 1
  end
end

for _, token in ipairs(args.answered or {}) do
  local stored = redis.call('HGET', 'll:leases', token)
  local lease = stored and cmsgpack.unpack(stored)
  if lease and not lease[5] then
    local host = edit_host(lease[2])
    host.busy, lease[5] = host.busy - 1, true
    redis.call('HSET', 'll:leases', token, cmsgpack.pack(lease))
  end
end

local batches, deadlines, put_back = run_key(run.id, 'seeds'), run_key(run.id, 'seed_deadlines'), 0

local function end_batch(batch, used)
  local stored = redis.call('HGET', batches, batch)
  redis.call('HDEL', batches, batch)
  redis.call('ZREM', deadlines, batch)
  if not stored then return end
  local key, kind, seeds, scores = unpack(cmsgpack.unpack(stored))
  for at = #seeds, used + 1, -1 do
    put_back = put_back + 1
    if kind == 'zset' then
      redis.call('ZADD', key, scores[at], seeds[at])
    else
      redis.call(kind == 'set' and 'SADD' or 'LPUSH', key, seeds[at])
    end
  end
end

for batch, used in pairs(args.seeds_used or {}) do
  end_batch(batch, used)
end
for _, batch in ipairs(args.seeds_held or {}) do
  redis.call('ZADD', deadlines, 'XX', now + LEASE, batch)
end
for _, batch in ipairs(redis.call('ZRANGEBYSCORE', deadlines, '-inf', now)) do
  end_batch(batch, 0)
end

return finish({opened, duplicates, run.work - run.leased, run.leased + redis.call('HLEN', batches) + put_back})
