-- Opens a run, once.
-- args: state (runs.RunState), spec, owned_for
-- result: true

local run = args.state
if not read_run(run.id) then
  run.started_at, run.ticked_at, run.owned_until = now, now, now + args.owned_for
  changed[run.id] = run
  redis.call('SET', run_key(run.id, 'spec'), args.spec)
  redis.call('SADD', 'll:runs', run.id)
  redis.call('SADD', 'll:pool:' .. run.pool, run.id)
  wake(run)
end
return finish(true)
