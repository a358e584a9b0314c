-- uses: transitions activity stats fields

-- Each firing is {id, record, input, target, trigger uid, error if it is dead from the start,
-- whether it has an `arrival` or a key}. Those without an `arrival` go straight to their target
-- queues, all in one write, unless a pause holds them.
local function add_firings(firings)
  if #firings == 0 then return end
  local order = call('HINCRBY', key.meta, 'order', #firings) - #firings
  local inputs, log, queue, queued, fired, last_dead, keyed, dead = {}, {}, {}, {}, {}, {}, {}, {}
  local added, bytes, has_pauses = 0, 0, call('EXISTS', key.paused_triggers) == 1
  for _, firing in ipairs(firings) do
    local id, record, input, target, trigger, reason, must_decode = unpack(firing, 1, 7)
    if call('HSETNX', key.firings, id, record) == 1 then
      note_if_shared(target)
      added, bytes = added + 1, bytes + #input + FIRING_OVERHEAD_BYTES
      inputs[id] = input
      log[2 * added - 1], log[2 * added] = order + added, id
      local decoded = (must_decode or has_pauses) and cjson.decode(record)
      if decoded then
        bytes = bytes + #(decoded.key or '') + #(decoded.hours or '')
        if not decoded.arrival and came_due_in_a_pause(decoded) then
          decoded.arrival = decoded.event_position
          save_firing(decoded)
        end
      end
      local is_keyed = decoded and decoded.arrival
      if is_keyed then keyed[#keyed + 1] = decoded end
      if reason then
        call('ZADD', key.dead, now, id)
        count_trouble(trigger, 'dead', 1)
        mark_due(key.due_decide, 'decide', now)
        on_finished(id)
        dead[#dead + 1] = trigger or false
      elseif not is_keyed then
        queue[#queue + 1] = '0'
        queue[#queue + 1] = target .. NEEDS_SLOT .. place_of(order + added, id)
        queued[target] = (queued[target] or 0) + 1
      end
      if trigger then fired[trigger] = now end
      if trigger and reason then last_dead[trigger] = record end
    end
  end
  if added == 0 then return end
  set_fields(key.inputs, inputs)
  call_in_chunks('ZADD', key.firing_log, log)
  call_in_chunks('ZADD', key.queue, queue)
  call('HINCRBY', key.meta, 'bytes', bytes)
  count_activity('firings', added)
  for target, count in pairs(queued) do
    add_count(key.queued, target, count)
    mark_ready(target)
  end
  set_fields(key.last_fired, fired)
  for _, record in pairs(last_dead) do
    local firing = cjson.decode(record)
    note_error(firing, firing.error)
  end
  for _, trigger in ipairs(dead) do count_ending(trigger, 'dead') end
  for _, firing in ipairs(keyed) do
    call('ZADD', key.unfinished, 0, unfinished_entry(firing))
    if firing.status == 'queued' then enqueue(firing) end
  end
end
