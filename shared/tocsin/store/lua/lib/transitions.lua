-- uses: firing queue history
-- Moving a firing from one status to the next: `leave` undoes all that its status implied.

local function leave(firing)
  local id, target = firing.id, firing.target
  if firing.status == 'queued' then
    local place = place_in_log(id)
    call('ZREM', key.attempts, id)
    call('ZREM', key.queue, target .. RETRY .. place, target .. FIRST_TRY .. place)
    if firing.gate then call('ZREM', key.parked, firing.gate .. ' ' .. place .. ' ' .. target) end
    add_count(key.queued, target, -1)
  elseif firing.status == 'started' then
    call('ZREM', key.slot_checks, id)
    call('ZREM', key.checks, id)
  else
    call('ZREM', key.dead, id)
  end
end

local function free_slot(firing)
  if not firing.claimed_at then return end
  firing.claimed_at = nil
  add_count(key.slots, firing.target, -1)
  open_lane(firing.target)
end

local function note_error(firing, reason)
  firing.error = reason
  -- A trigger that has been deleted has no entry in `last_fired`, and must get none here.
  if not firing.trigger_uid or call('HEXISTS', key.last_fired, firing.trigger_uid) == 0 then
    return
  elseif reason then
    call('HSET', key.last_errors, firing.trigger_uid, reason)
  else
    call('HDEL', key.last_errors, firing.trigger_uid)
  end
end

local function finish(firing, status)
  leave(firing)
  free_slot(firing)
  firing.status, firing.finished_at = status, now
  save_firing(firing)
  local limits = args.limits
  local kept_days = status == 'dead' and limits.kept_dead_days or limits.kept_firing_days
  call('ZADD', status == 'dead' and key.dead or key.finished, now, firing.id)
  mark_due(key.due_decide, 'decide', now + kept_days * 86400000)
  local excess = call('ZCARD', key.finished) - limits.kept_firings
  if excess > 0 then
    for _, id in ipairs(call('ZRANGE', key.finished, 0, math.min(excess, 100) - 1)) do
      forget_firing(id)
    end
  end
end
