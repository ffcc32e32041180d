-- What a user or a role may do to a run.
-- args: run, action, and what that action takes
-- result: whether it was done

local actions = {}

function actions.pause(run)
  run.paused = args.cause
end

function actions.resume(run)
  run.paused, run.ticked_at = '', now
  wake(run)
end

function actions.stop(run)
  run.paused = ''
  if run.phase == 'open' then
    run.phase, run.stopped, run.closes_at = 'closing', true, now + args.grace
  end
end

-- Gives the run to a pool, unless a living command has it. The last owner's spiders are gone, and so are its leases.
function actions.adopt(run)
  if run.pool ~= '' and run.owned_until > now then return false end
  redis.call('SMOVE', 'll:pool:' .. run.pool, 'll:pool:' .. args.pool, run.id)
  run.pool, run.owned_until, run.ticked_at, run.troubles = args.pool, now + args.owned_for, now, {}
  run.paused = ''
  take_back(leases_where(1, run.id), false)
  wake(run)
end

function actions.hold(run)
  if run.pool ~= args.pool then return false end
  run.owned_until = now + args.owned_for
end

-- It may go below 0: a parcel can be stored before it is settled, or stored twice.
function actions.written(run)
  run.unwritten, run.throttled = math.max(run.unwritten - args.size, -64 * 1024 * 1024), false
  wake(run)
end

function actions.trouble(run)
  local others, since = {}, now
  for _, trouble in ipairs(run.troubles) do
    if trouble.role == args.role then since = trouble.since else others[#others + 1] = trouble end
  end
  if args.cause ~= '' then others[#others + 1] = {role = args.role, cause = args.cause, since = since} end
  run.troubles = others
end

function actions.mark(run)
  if run.bus_end == '' then run.bus_end = args.bus_end end
end

function actions.plan(run)
  redis.call('SET', run_key(run.id, 'plan'), args.plan, 'NX')
  run.planned = true
end

local run = edit_run(args.run)
return finish(run ~= nil and actions[args.action](run) ~= false)
