-- Shares an origin's robots.txt, and lets the rest of the host's requests go. The request that fetched it shares its
-- turn with it, so the next turn counts from now.
-- args: run, origin, host, robots, delay
-- result: true

local run = read_run(args.run)
if run then
  redis.call('HSET', run_key(run.id, 'robots'), args.origin, args.robots)
  if run.robots then
    redis.call('HSET', run_key(run.id, 'delays'), args.host, args.delay)
    share_of(args.host, run).delay = args.delay
    local host, gap = hosts[args.host], limits(args.host)
    local untouched = host.next == host.turn_ends
    host.next = math.max(host.next, now + gap)
    host.turn_ends = untouched and args.delay == 0 and host.next or 0
  end
end
return finish(true)
