-- Takes seeds from a user's key, and keeps a copy until share.lua is told that their requests are queued.
-- args: run, batch, key, kind (list, set or zset), count
-- result: the seeds, as a plain reply: they need not be text

local seeds, scores = {}, {}
if args.kind == 'zset' then
  local popped = redis.call('ZPOPMAX', args.key, args.count)
  for at = 1, #popped / 2 do
    seeds[at], scores[at] = popped[2 * at - 1], popped[2 * at]
  end
else
  seeds = redis.call(args.kind == 'set' and 'SPOP' or 'LPOP', args.key, args.count) or {}
end
if #seeds > 0 then
  redis.call('HSET', run_key(args.run, 'seeds'), args.batch, cmsgpack.pack({args.key, args.kind, seeds, scores}))
  redis.call('ZADD', run_key(args.run, 'seed_deadlines'), now + LEASE, args.batch)
end
return seeds
