-- uses: fields
-- Each trigger's counts, by the names in `engine/counts.py`. The hash `stats` has, as JSON:
--
--   <uid>            the hour that was last counted in, and its counts
--   <uid>:h<block>   the counts of 24 hours, by hour
--   <uid>:d<block>   the counts of 16 days, by day
--   <uid>:total      all of its counts but the durations
--
-- Only the first is written each time. It is added to the others once another hour is counted in.
-- `stats_hours` and `stats_days` order the fields by the time at which their counts end.

local HOUR, DAY = 3600000, 86400000
local KEPT_STATS_HOUR_DAYS, KEPT_STATS_DAYS = 7, 400
local HOURS_IN_A_BLOCK, DAYS_IN_A_BLOCK = 24, 16
local FIELD_OVERHEAD_BYTES = 200
local BUCKET_GROWTH = 1.1
local MOST_DROPPED_FOR_ROOM = 1000

local function field_bytes(length)
  return length > 0 and length + FIELD_OVERHEAD_BYTES or 0
end

local function count_stats_bytes(growth)
  if growth == 0 then return end
  add_count(key.scope_bytes, 'stats', growth)
  add_count(key.meta, 'state_bytes', growth)
end

local function add_counts(into, counts)
  for name, amount in pairs(counts) do into[name] = (into[name] or 0) + amount end
end

-- Returns by how many bytes the field grew.
local function rewrite(field, change)
  local old = call('HGET', key.stats, field)
  local value = old and cjson.decode(old) or {}
  change(value)
  local new = cjson.encode(value)
  call('HSET', key.stats, field, new)
  return field_bytes(#new) - field_bytes(old and #old or 0)
end

local function add_to_block(name, index, period, length, in_a_block, counts)
  local block, place = math.floor(period / in_a_block), tostring(period % in_a_block)
  call('ZADD', index, (block + 1) * in_a_block * length, name .. block)
  return rewrite(name .. block, function(periods)
    periods[place] = periods[place] or {}
    add_counts(periods[place], counts)
  end)
end

local function end_of_day(hour)
  return (math.floor(hour / 24) + 1) * DAY
end

local function close_hour(uid, hour, counts)
  local day = math.floor(hour / 24)
  call('ZADD', key.stats_days, 'GT', end_of_day(hour), uid .. ':total')
  return add_to_block(uid .. ':h', key.stats_hours, hour, HOUR, HOURS_IN_A_BLOCK, counts)
    + add_to_block(uid .. ':d', key.stats_days, day, DAY, DAYS_IN_A_BLOCK, counts)
    + rewrite(uid .. ':total', function(total)
      for name, amount in pairs(counts) do
        if not string.find(name, '%d$') then total[name] = (total[name] or 0) + amount end
      end
    end)
end

-- Each row is {uid, hour since 1970, counts by name}.
local function add_stats(rows)
  local uids, changed, growth = {}, {}, 0
  for i, row in ipairs(rows) do uids[i] = row[1] end
  local stored = get_fields(key.stats, uids)
  for _, row in ipairs(rows) do
    local uid, hour, counts = unpack(row)
    local old = changed[uid] or stored[uid]
    local open = old and cjson.decode(old) or {}
    if open.hour == hour then
      add_counts(open.counts, counts)
    else
      if open.hour then growth = growth + close_hour(uid, open.hour, open.counts) end
      call('ZADD', key.stats_days, end_of_day(hour), uid)
      open.hour, open.counts = hour, counts
    end
    changed[uid] = cjson.encode(open)
    growth = growth + field_bytes(#changed[uid]) - field_bytes(old and #old or 0)
  end
  set_fields(key.stats, changed)
  count_stats_bytes(growth)
end

-- `run_time` is for one that was followed to its end.
local function count_ending(uid, status, run_time)
  call('HINCRBY', key.meta, 'ended_' .. status, 1)
  -- A deleted trigger has no entry in `last_fired`.
  if not uid or call('HEXISTS', key.last_fired, uid) == 0 then return end
  local counts = { ['f:' .. status] = 1 }
  if run_time then
    local bucket = run_time > 0 and 1 + math.ceil(math.log(run_time) / math.log(BUCKET_GROWTH))
    counts['r:' .. (bucket or 0)] = 1
  end
  add_stats({ { uid, math.floor(now / HOUR), counts } })
end

local function forget_stats(fields)
  local freed = 0
  for _, field in ipairs(fields) do
    freed = freed + field_bytes(call('HSTRLEN', key.stats, field))
  end
  call_in_chunks('HDEL', key.stats, fields)
  call_in_chunks('ZREM', key.stats_hours, fields)
  call_in_chunks('ZREM', key.stats_days, fields)
  count_stats_bytes(0 - freed)
  return true
end

local function forget_stats_of(uid)
  local fields = { uid, uid .. ':total' }
  for name, span in pairs({ [':h'] = HOURS_IN_A_BLOCK * HOUR, [':d'] = DAYS_IN_A_BLOCK * DAY }) do
    local oldest = first_score(name == ':h' and key.stats_hours or key.stats_days) or now
    for block = math.floor(oldest / span) - 1, math.floor(now / span) + 1 do
      fields[#fields + 1] = uid .. name .. block
    end
  end
  forget_stats(fields)
end

-- Stats may take half of the tenant's state, so that they never crowd out its deadlines. Past that
-- the oldest days go, and `stats_from` says from when the counts are still whole.
local function keep_stats_within_their_share()
  for _ = 1, MOST_DROPPED_FOR_ROOM do
    local bytes = tonumber(call('HGET', key.scope_bytes, 'stats')) or 0
    if bytes <= args.limits.state_bytes / 2 then return end
    local field, ended = unpack(call('ZRANGE', key.stats_days, 0, 0, 'WITHSCORES'))
    if not field or tonumber(ended) > now - DAY then return end
    forget_stats({ field })
    if tonumber(ended) > (tonumber(call('HGET', key.meta, 'stats_from')) or 0) then
      call('HSET', key.meta, 'stats_from', ended)
    end
  end
end
