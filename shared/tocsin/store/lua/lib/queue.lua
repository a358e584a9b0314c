-- uses: due
-- A queued firing is in one of three places:
--   queue     its target's lane, as 'target rank order id'; rank 0 is a retry, which has its slot
--   parked    behind its throttle's gate, as 'gate order id target'
--   attempts  being tried, or waiting to be tried again
-- `lanes` holds the targets that may have something to start, in the order of their turns.

local RETRY, FIRST_TRY = ' 0 ', ' 1 '

local function place_of(order, id)
  return string.format('%015d %s', order, id)
end

local function place_in_log(id)
  return place_of(call('ZSCORE', key.firing_log, id), id)
end

local function members_under(zset, name, count)
  return call('ZRANGE', zset, '[' .. name .. ' ', '(' .. name .. '!', 'BYLEX', 'LIMIT', 0, count)
end

local function take_slot(firing)
  if firing.claimed_at then return end
  firing.claimed_at = now
  add_count(key.slots, firing.target, 1)
end

local function open_lane(target)
  if not members_under(key.queue, target, 1)[1] then return end
  call('ZADD', key.lanes, 'NX', call('HINCRBY', key.meta, 'order', 1), target)
  mark_due(key.due_launch, 'launch', now)
end
