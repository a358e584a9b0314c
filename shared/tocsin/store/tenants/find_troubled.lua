#!lua flags=no-writes
-- Which of a partition's tenants may have dead or failed firings, errors or problems. It may name
-- too many, but not too few. Each has five extra keys: `meta`, `dead`, `archive`, `erasing` and
-- `attempts`.
local DAY = 86400000

local function is_since(time, since)
  return (tonumber(time) or 0) > since
end

local found = {}
for index, name in ipairs(args.names) do
  local first = 5 * (index - 1)
  local meta = call('HMGET', extra_key(first + 1), 'problem', 'backlog', 'clock', 'troubled_at',
    'dead_dropped_at', 'upgrade_ended')
  local archive = call('HMGET', extra_key(first + 3), 'error', 'gaps')
  local yesterday = now - DAY - 60000
  if meta[1] or is_since(meta[2], 0) or is_since(meta[3], now) or store_time > now
    or is_since(meta[4], yesterday) or is_since(meta[5], yesterday) or is_since(meta[6], yesterday)
    or archive[1] or archive[2]
    or call('EXISTS', extra_key(first + 2), extra_key(first + 4), extra_key(first + 5)) > 0 then
    found[#found + 1] = name
  end
end
return found
