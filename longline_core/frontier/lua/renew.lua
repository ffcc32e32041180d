-- Extends the leases that still stand.
-- args: tokens
-- result: the tokens of those that do not

local lost = {}
for _, token in ipairs(args.tokens) do
  if redis.call('HEXISTS', 'll:leases', token) == 1 then
    redis.call('ZADD', 'll:deadlines', now + LEASE, token)
  else
    lost[#lost + 1] = token
  end
end
return cmsgpack.pack(lost)
