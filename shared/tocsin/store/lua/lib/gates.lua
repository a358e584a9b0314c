-- uses: firing queue
-- A gate is one key of one throttle, named 'period:limit:key'. `starts` holds each start that it
-- let through in the last period, as 'gate time id', and `gates` when to look at it again.

local function gate_room(gate)
  local period, limit = string.match(gate, '(%d+):(%d+)')
  local from = '[' .. gate .. ' '
  local expired = string.format('(%s %015d', gate, math.max(0, now - period + 1))
  call('ZREMRANGEBYLEX', key.starts, from, expired)
  local used = call('ZLEXCOUNT', key.starts, from, '(' .. gate .. '!')
  return limit - used, tonumber(period)
end

-- The gate is looked at again when its oldest start stops counting. With no starts, the firings
-- that it released are waiting for a slot, and the first of them to start will set a time.
local function schedule_gate(gate, period)
  local oldest = members_under(key.starts, gate, 1)[1]
  if oldest then
    call('ZADD', key.gates, string.match(oldest, ' (%d+) ') + period, gate)
  elseif members_under(key.parked, gate, 1)[1] then
    call('ZADD', key.gates, now + period, gate)
  else
    call('ZREM', key.gates, gate)
  end
end

-- A retry meets the gate again, or the retries from an outage of AWS would start in a burst. It
-- gives up its earlier place first, so it is never held back by its own attempt.
local function pass_gate(firing, place)
  local gate = firing.gate
  local function start_at(time) return string.format('%s %015d %s', gate, time, firing.id) end
  if firing.gated_at then call('ZREM', key.starts, start_at(firing.gated_at)) end
  local room, period = gate_room(gate)
  if room > 0 then
    firing.gated_at = now
    call('ZADD', key.starts, 0, start_at(now))
  else
    call('ZADD', key.parked, 0, gate .. ' ' .. place .. ' ' .. firing.target)
  end
  schedule_gate(gate, period)
  return room > 0
end

-- Firings go back to their lane in their old order, and meet the gate again when they are claimed.
local function release_due_gates()
  for _, gate in ipairs(due_members(key.gates, now, 100)) do
    local room, period = gate_room(gate)
    for _, member in ipairs(members_under(key.parked, gate, math.max(room, 0))) do
      local place, id, target = string.match(member, ' (%d+ (%S+)) (%S+)$')
      local rank = load_firing(id).claimed_at and RETRY or FIRST_TRY
      call('ZREM', key.parked, member)
      call('ZADD', key.queue, 0, target .. rank .. place)
      open_lane(target)
    end
    schedule_gate(gate, period)
  end
end
