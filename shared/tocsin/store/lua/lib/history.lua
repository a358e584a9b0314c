-- uses: position
-- Dropping what is finished with: decided events, their verdicts, and finished firings.
-- `decisions` has one entry for each batch that was decided, named for the batch's last event,
-- which holds its verdicts and how many bytes the batch and its verdicts take.

local FIRING_OVERHEAD_BYTES = 400

local function first_entry(stream)
  return call('XRANGE', stream, '-', '+', 'COUNT', 1)[1]
end

local function drop_events_through(position)
  local time, count = split_position(position)
  call('XTRIM', key.events, 'MINID', time .. '-' .. (count + 1))
end

local function drop_oldest_batch(batch)
  drop_events_through(batch[1])
  call('XTRIM', key.decisions, 'MAXLEN', call('XLEN', key.decisions) - 1)
  call('ZREMRANGEBYLEX', key.later_verdicts, '-', '(' .. sortable(batch[1]) .. '!')
  return call('HINCRBY', key.meta, 'bytes', 0 - batch[2][2])
end

local function forget_firing(id)
  local bytes = call('HSTRLEN', key.inputs, id) + call('HSTRLEN', key.outputs, id)
  for _, hash in ipairs({ key.firings, key.inputs, key.outputs }) do call('HDEL', hash, id) end
  for _, zset in ipairs({ key.firing_log, key.finished, key.dead }) do call('ZREM', zset, id) end
  return call('HINCRBY', key.meta, 'bytes', -bytes - FIRING_OVERHEAD_BYTES)
end

-- Drops history, oldest first, until the tenant holds at most that many bytes or has no history
-- left. Returns the bytes that it still holds.
local function shed(most_bytes)
  local bytes = tonumber(call('HGET', key.meta, 'bytes')) or 0
  while bytes > most_bytes do
    local batch = first_entry(key.decisions)
    local firing = call('ZRANGE', key.finished, 0, 0, 'WITHSCORES')
    if batch and not (firing[1] and tonumber(firing[2]) < split_position(batch[1])) then
      bytes = drop_oldest_batch(batch)
    elseif firing[1] then
      bytes = forget_firing(firing[1])
    else
      break
    end
  end
  return bytes
end
