-- Closes a run if its time has come: nothing is left, or it was stopped or reached a limit and its leases have had
-- their grace. After this nothing is claimed or settled, and all that was not fetched is in the queues.
-- args: run, grace
-- result: its phase, or '' if there is no such run

local run = read_run(args.run)
if not run then return cmsgpack.pack('') end

if run.phase == 'open' then
  local elapsed = run.elapsed + (is_running(run) and math.min(now - run.ticked_at, 5000) or 0)
  if now - run.ticked_at >= 1000 then
    edit_run(run.id).elapsed, run.ticked_at = elapsed, now
  end
  local limit = run.max_pages > 0 and run.settled >= run.max_pages and 'pages'
    or run.max_bytes > 0 and run.bytes >= run.max_bytes and 'bytes'
    or run.max_elapsed > 0 and elapsed >= run.max_elapsed and 'minutes'
  if limit or (run.work == 0 and run.cursor == run.starts) then
    edit_run(run.id).phase, run.limit, run.closes_at = 'closing', limit or '', now + args.grace
  end
end

if run.phase == 'closing' and (run.leased == 0 or now >= run.closes_at) then
  edit_run(run.id).phase, run.closed_at = 'closed', now
  if run.leased > 0 then take_back(leases_where(1, run.id), false) end
  end_backoffs(run, '+inf', -1)
end
return finish(run.phase)
