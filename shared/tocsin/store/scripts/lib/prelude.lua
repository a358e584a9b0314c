-- Begins every script. Arguments come as one MessagePack table, in which payloads are plain
-- strings: cjson would turn [] into {} and round numbers, so no script may decode one.
-- Redis does not roll back, so a script checks before it writes. A reply can be lost, so a script
-- is safe to run twice.

local args = cmsgpack.unpack(ARGV[1])
local call = redis.call

-- A clock that jumps ahead would raise false alarms, and leave a tenant's time standing still once
-- it came back. So the store's clock is believed only as far as the caller's bears it out.
local MOST_CLOCK_LEAD = 30000
local now, store_time = args.now, args.now
if not now then
  local time = call('TIME')
  store_time = time[1] * 1000 + math.floor(time[2] / 1000)
  now = math.min(store_time, args.callers_time + MOST_CLOCK_LEAD)
end

local function first_score(zset)
  return tonumber(call('ZRANGE', zset, 0, 0, 'WITHSCORES')[2])
end

local function due_members(zset, time, count)
  return call('ZRANGE', zset, '-inf', time, 'BYSCORE', 'LIMIT', 0, count)
end

local function earlier(a, b)
  if a and b then return math.min(a, b) end
  return a or b
end

local function add_count(hash, field, amount)
  if call('HINCRBY', hash, field, amount) <= 0 then call('HDEL', hash, field) end
end

-- unpack() fails past about 8,000 values. The chunk is even, so pairs stay together.
local CHUNK = 1000

local function call_in_chunks(command, name, values)
  for from = 1, #values, CHUNK do
    call(command, name, unpack(values, from, math.min(from + CHUNK - 1, #values)))
  end
end
