-- Takes a member off a standing run and hands back its leases. With `wipe`, the last to leave deletes the run and the
-- user's `keys`: 'always', or only if it is 'finished'.
-- args: run, worker, wipe, keys
-- result: whether it was deleted

local members, batches = run_key(args.run, 'members'), run_key(args.run, 'seeds')
redis.call('ZREM', members, args.worker)
redis.call('ZREMRANGEBYSCORE', members, '-inf', now)
take_back(leases_where(3, args.worker), false)
if redis.call('EXISTS', members) == 1 then return finish(false) end

local run = edit_run(args.run)
if run then run.owned_until = now end
local finished = (not run or run.work == 0) and redis.call('EXISTS', batches) == 0
if args.wipe ~= 'always' and not (args.wipe == 'finished' and finished) then return finish(false) end

if run then
  take_back(leases_where(1, run.id), false)
  for _, name in ipairs(redis.call('ZRANGE', run_key(run.id, 'due'), 0, -1)) do
    edit_host(name).runs[run.id] = nil
    redis.call('UNLINK', queue_key(run, name))
  end
  runs[run.id], changed[run.id] = false, nil
  redis.call('UNLINK', run_key(run.id, 'state'), run_key(run.id, 'due'), run_key(run.id, 'later'))
end
for _, key in ipairs(args.keys) do
  redis.call('UNLINK', key)
end
return finish(true)
