-- Every script begins with the three files whose names begin with "_".
--
-- ll:runs                    set     runs that are not sealed
-- ll:pool:POOL               set     the runs that a pool of spiders may fetch
-- ll:wake:POOL               list    at most one token, which wakes one waiting spider
-- ll:leases                  hash    token -> {run, host, worker, entry}, and true once its slot is freed
-- ll:deadlines               zset    token -> when its lease expires
-- ll:token                   string  the last token given
-- ll:host:HOST               string  the host's state, shared by all runs (_politeness.lua)
-- ll:run:RUN:state           string  runs.RunState
-- ll:run:RUN:spec            string  the collector, as JSON
-- ll:run:RUN:due             zset    each host with work -> when it may next be asked
-- ll:run:RUN:queue:HOST      list    entries; for a standing run (share.lua lists its other keys), a zset
-- ll:run:RUN:later           zset    {token, host, entry} -> when its backoff ends
-- ll:run:RUN:seen:BUCKET     set     the rest of each id; under a depth limit a hash, to its least depth
-- ll:run:RUN:redirects       hash    id -> the id that it redirected to
-- ll:run:RUN:behind          zset    an id, a space, and a request that redirected to it; by name
-- ll:run:RUN:gates           hash    the id of a cookie gate -> "returns" to its page, or only "sets" a cookie
-- ll:run:RUN:gated           hash    id -> how often a gate has had it asked again
-- ll:run:RUN:robots          hash    origin -> its robots.txt
-- ll:run:RUN:delays          hash    host -> its Crawl-delay, once its robots.txt is known
-- ll:run:RUN:facts           hash    what every spider must learn: cookies, adopted hosts
-- ll:run:RUN:revisions       zset    fact -> the revision that last changed it
-- ll:run:RUN:others          zset    host out of scope -> links to it
-- ll:run:RUN:alerts          set     sentences
-- ll:run:RUN:plan            string  what the seal is made from
--
-- Times are milliseconds by Redis's clock. Tables are MessagePack; each is read once in a script, changed in
-- memory, and written by `finish`.

local args = cmsgpack.unpack(ARGV[1])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + clock[2] / 1000

local function run_key(id, name)
  return 'll:run:' .. id .. ':' .. name
end

local runs, changed = {}, {}

-- Nil once the run is sealed.
local function read_run(id)
  if runs[id] == nil then
    local stored = redis.call('GET', run_key(id, 'state'))
    runs[id] = stored and cmsgpack.unpack(stored)
  end
  return runs[id] or nil
end

local function edit_run(id)
  changed[id] = read_run(id)
  return changed[id]
end

-- A run that belongs to a command goes on only while that command lives.
local function is_running(run)
  return run and run.phase == 'open' and run.paused == '' and (run.pool == '' or run.owned_until > now)
end

-- `unpack` fails near 8,000 values. An even slice keeps pairs together.
local function call_with(command, key, values)
  for first = 1, #values, 2000 do
    redis.call(command, key, unpack(values, first, math.min(first + 1999, #values)))
  end
end

local waking = {}

local function wake(run)
  waking[run.pool] = true
end

local function save_runs()
  for id, run in pairs(changed) do
    redis.call('SET', run_key(id, 'state'), cmsgpack.pack(run))
  end
  for pool in pairs(waking) do
    if redis.call('EXISTS', 'll:wake:' .. pool) == 0 then
      redis.call('RPUSH', 'll:wake:' .. pool, 1)
      redis.call('PEXPIRE', 'll:wake:' .. pool, 5000)
    end
  end
end
