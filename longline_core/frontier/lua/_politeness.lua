-- When a host may be asked. Its state belongs to the host, and the strictest running run with work on it sets the
-- limits. The host '' holds requests that are only to be refused, and has no limits.

local BREAKER_ERRORS = 10  -- different requests in a row that open the breaker
local BREAKER_PROBES = 10  -- failed probes after which the host is given up
local LONGEST_WAIT = 3605000  -- a host that asks for more than an hour is given up
local TIMER_SLACK = 2  -- a turn taken this late does not put off the next one

local hosts = {}

-- runs[RUN] is that run's share: {queued, leased, later, delay}, where delay is nil until robots.txt is known.
local function edit_host(name)
  if not hosts[name] then
    local stored = redis.call('GET', 'll:host:' .. name)
    hosts[name] = stored and cmsgpack.unpack(stored)
      or {next = 0, busy = 0, slow = 0, errors = 0, probes = 0, lag = 0, usual = 0, cause = '', turn = '', runs = {}}
  end
  return hosts[name]
end

local function share_of(name, run)
  local host = edit_host(name)
  if not host.runs[run.id] then
    if host.last_run ~= run.id and next(host.runs) == nil then
      host.probes, host.slow = 0, 0  -- a new run finds out for itself
    end
    local delay = (name == '' or not run.robots) and 0 or redis.call('HGET', run_key(run.id, 'delays'), name)
    host.runs[run.id] = {queued = 0, leased = 0, later = 0, delay = tonumber(delay)}
    host.last_run = run.id
  end
  return host.runs[run.id]
end

local function is_broken(host)
  return host.errors >= BREAKER_ERRORS
end

-- The least time between two requests, and the most at once.
local function limits(name)
  local host, gap, slots = hosts[name], 0, math.huge
  if name == '' then return gap, slots end
  for id, share in pairs(host.runs) do
    local run = read_run(id)
    if is_running(run) then
      gap = math.max(gap, run.gap, share.delay or 0, run.adaptive and host.slow or 0)
      slots = math.min(slots, run.concurrency)
    end
  end
  return gap, is_broken(host) and 1 or slots
end

-- Why the host's requests are to fail without being tried, or nil.
local function given_up(host)
  if host.next - now > LONGEST_WAIT then
    return 'not tried: the host asks for a wait of more than an hour (Retry-After or Crawl-delay)'
  elseif host.probes >= BREAKER_PROBES and host.next > now then
    return 'not tried: the host stayed down (' .. host.cause .. ')'
  end
end

-- Until robots.txt is known one request goes alone, and fetches it.
local function free_slots(name, share)
  local _, slots = limits(name)
  if not share.delay then
    return share.leased == 0 and math.min(1, slots - hosts[name].busy) or 0
  end
  return slots - hosts[name].busy
end

-- Takes up to `most` of the turns that have come, and returns how many.
local function take_turns(name, most)
  local host, gap = hosts[name], limits(name)
  if most <= 0 or host.next > now then return 0 end
  local first = now - host.next <= TIMER_SLACK and host.next or now
  local count = gap == 0 and most or math.min(most, math.floor((now - first) / gap) + 1)
  host.next = gap == 0 and now or first + count * gap
  host.turn_ends = host.next
  return count
end

local function slow_down(host, run, factor, most)
  host.slow = math.max(host.slow, math.min(math.max(host.slow, run.gap, 20) * factor, run.gap + most * run.patience))
end

-- Moves the adaptive gap and the breaker by how one request went. Returns a sentence if the breaker changed.
-- A few broken pages, retried at the end of a run, are not a broken host: only first tries count against it.
local function learn(name, run, report)
  local host, signal = hosts[name], report.signal
  local was_broken = is_broken(host)
  if report.retry_after then host.next = math.max(host.next, now + report.retry_after) end
  if signal == 'throttled' then
    slow_down(host, run, 2, 10)
  elseif signal ~= 'fine' then
    if not report.retried then slow_down(host, run, 1.25, 2) end
  elseif report.latency then
    host.lag = host.lag == 0 and report.latency or 0.8 * host.lag + 0.2 * report.latency
    host.usual = host.usual == 0 and host.lag or math.min(host.lag, host.usual * 1.03)
    if host.lag > math.max(1000, 4 * host.usual) then
      slow_down(host, run, 1.25, 10)
    else
      -- A wide gap narrows faster, so that errors which have nothing to do with the rate do not pin it at its widest.
      host.slow = host.slow > 5 and host.slow * 0.9 * 0.5 ^ (host.slow / (20 * run.patience)) or 0
    end
  end
  if signal == 'fine' or signal == 'erred' then
    host.errors, host.probes = 0, 0
    return was_broken and name .. ' answers again' or nil
  end
  host.cause = report.cause
  if was_broken and report.token == host.turn then
    host.probes = host.probes + 1
  elseif not report.retried then
    host.errors = host.errors + 1
  end
  if not is_broken(host) then return end
  host.next = math.max(host.next, now + run.patience * math.min(2 ^ host.probes, 60))
  if not was_broken then
    return name .. ' seems down (' .. host.cause .. '); probing it with one request at a time'
  elseif host.probes == BREAKER_PROBES then
    return name .. ' stayed down; its waiting requests fail'
  end
end

-- Writes every host that was touched, and tells each of its runs when to come back.
local function save_hosts()
  for name, host in pairs(hosts) do
    for id, share in pairs(host.runs) do
      if share.queued + share.leased + share.later == 0 or not read_run(id) then
        host.runs[id] = nil
        redis.call('ZREM', run_key(id, 'due'), name)
      else
        local due = '+inf'
        if share.queued > 0 and given_up(host) then
          due = now
        elseif share.queued > 0 and free_slots(name, share) > 0 then
          due = math.max(host.next, now)
        end
        if redis.call('ZADD', run_key(id, 'due'), 'CH', due, name) == 1 and due ~= '+inf' and not args.claiming then
          wake(read_run(id))
        end
      end
    end
    redis.call('SET', 'll:host:' .. name, cmsgpack.pack(host))
    if next(host.runs) == nil then
      redis.call('PEXPIRE', 'll:host:' .. name, string.format('%d', math.max(host.next - now, 0) + 60000))
    end
  end
end

local function finish(result)
  save_hosts()
  save_runs()
  return cmsgpack.pack(result)
end
