-- Takes a sealed run off some of its hosts. With `last`, once its other keys are deleted, removes the run itself.
-- args: run, last
-- result: whether there may be more hosts

local run = read_run(args.run)
if args.last then
  if run then redis.call('SREM', 'll:pool:' .. run.pool, args.run) end
  redis.call('SREM', 'll:runs', args.run)
  redis.call('DEL', run_key(args.run, 'state'))
  return cmsgpack.pack(false)
end

if run and run.phase ~= 'closed' then edit_run(run.id).phase = 'closed' end
if run and run.leased > 0 then take_back(leases_where(1, run.id), false) end
local names = redis.call('ZRANGE', run_key(args.run, 'due'), 0, 999)
call_with('ZREM', run_key(args.run, 'due'), names)
for _, name in ipairs(names) do
  edit_host(name).runs[args.run] = nil
end
return finish(#names > 0)
