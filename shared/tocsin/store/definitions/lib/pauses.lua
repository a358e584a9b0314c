-- uses: append position
-- `pauses` has, for each trigger, the places in the log at which it was created, paused, resumed,
-- and so on, with spaces between them. `engine/pauses.py` says what they mean.

local KEPT_BOUNDARIES = 41

-- No event or timer from before this time is still to be decided.
local function decided_until()
  local meta = call('HMGET', key.meta, 'cursor', 'unheard_at')
  local event = call('XRANGE', key.events, '(' .. (meta[1] or '0-0'), '+', 'COUNT', 1)[1]
  local time = earlier(earlier(now, tonumber(meta[2])), first_score(key.timers))
  return earlier(time, event and (split_position(event[1])))
end

local function last_place_before(time)
  return (time - 1) .. '-999999999999999'
end

local function boundaries_of(name)
  local boundaries = {}
  for one in string.gmatch(call('HGET', key.pauses, name) or '', '%S+') do
    boundaries[#boundaries + 1] = one
  end
  return boundaries
end

local function add_pause_boundary(name)
  local boundaries = boundaries_of(name)
  -- It comes after every timer that is overdue, and no later event may arrive before it.
  local time, count = end_of_log()
  call('HSET', key.meta, 'clock', time)
  boundaries[#boundaries + 1] = count < 0 and last_place_before(time) or time .. '-' .. count

  -- The oldest are forgotten in pairs, as if the trigger had been created at a later resume.
  local first = 1
  local decided = call('HEXISTS', key.behind, name) == 1 and 0 or decided_until()
  while #boundaries - first >= KEPT_BOUNDARIES + 1
    and split_position(boundaries[first + 2]) < decided do
    first = first + 2
  end
  call('HSET', key.pauses, name, table.concat(boundaries, ' ', first))
end

-- To just before all that is undecided, but never before the boundary that it follows.
local function backdate_last_boundary(name)
  local boundaries, place = boundaries_of(name), last_place_before(decided_until())
  local cursor = call('HGET', key.meta, 'cursor') or '0-0'
  for _, earliest in ipairs({ cursor, boundaries[#boundaries - 1] }) do
    if sortable(earliest) > sortable(place) then place = earliest end
  end
  boundaries[#boundaries] = place
  call('HSET', key.pauses, name, table.concat(boundaries, ' '))
end
