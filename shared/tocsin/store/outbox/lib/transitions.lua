-- uses: firing target_queues throttles key_queues excess delays holds history activity append
-- uses: pack_troubles stats
-- The moves of a firing from one state to another. docs/firings.md has the same table.
--
--   state        status    kept in        leaves by
--   delayed      queued    delayed        become_due
--   held         queued    held           the end of its trigger's pause (to delayed)
--   key waiting  queued    key_queues     advance_key_queue (to ready)
--   ready        queued    queue          begin_attempt, pass_throttle, or ask_review
--   throttled    queued    throttled      release_due_throttles (to ready)
--   after hours  queued    reviews        await_opening (to delayed or ready)
--   attempted    queued    attempts       start, await_retry, finish, or its time (to ready)
--   running      started   checks         finish
--   stopping     as it was stops          start, finish
--   dead         dead      dead           revive, start, finish
--   finished     the rest  finished       being forgotten
--
-- `cancel` takes any unfinished firing to finished, or to stopping if it may be running.

local FIRST_CHECK = 2000
local LAST_STOP_AFTER = 120000

local function stop_waiting(firing)
  local target, place = firing.target, place_in_queue(firing)
  call('ZREM', key.attempts, firing.id)
  call('ZREM', key.queue, target .. HAS_SLOT .. place, target .. NEEDS_SLOT .. place)
  if firing.throttle then call('ZREM', key.throttled, throttled_entry(firing)) end
  if firing.concurrency then stop_waiting_for_key(firing) end
  if firing.arrival then
    end_delay(firing)
    end_hold(firing)
    call('ZREM', key.reviews, firing.id)
  end
end

-- Undoes all that its status implied.
local function leave_status(firing)
  if firing.status == 'queued' then
    stop_waiting(firing)
    add_count(key.queued, firing.target, -1)
  elseif firing.status == 'started' then
    call('ZREM', key.slot_checks, firing.id)
    call('ZREM', key.checks, firing.id)
    count_as_running(firing, -1)
  else
    call('ZREM', key.dead, firing.id)
    call('ZREM', key.retriable, firing.id)
    call('ZREM', key.reviews, firing.id)
  end
end

-- A start clears its trigger's error, unless that is about an event that came after its own.
local function has_later_error(firing)
  local failed = firing.event_position and call('HGET', key.error_positions, firing.trigger_uid)
  return failed and sortable(failed) > sortable(firing.event_position)
end

local function note_error(firing, reason)
  firing.error = reason
  -- A trigger that has been deleted has no entry in `last_fired`, and must get none here.
  if not firing.trigger_uid or call('HEXISTS', key.last_fired, firing.trigger_uid) == 0 then
    return
  elseif reason then
    call('HSET', key.last_errors, firing.trigger_uid, reason)
    if firing.event_position and not has_later_error(firing) then
      call('HSET', key.error_positions, firing.trigger_uid, firing.event_position)
    end
  elseif not has_later_error(firing) then
    call('HDEL', key.last_errors, firing.trigger_uid)
    call('HDEL', key.error_positions, firing.trigger_uid)
  end
end

local function keep_output(firing, output)
  if firing.loses_result then return end
  call('HSET', key.outputs, firing.id, output)
  call('HINCRBY', key.meta, 'bytes', #output)
end

local function ask_stop(firing, time)
  call('ZADD', key.stops, time, firing.id)
  mark_due(key.due_launch, 'launch', time)
end

-- Executions that others may be waiting for are in `slot_checks`, which is asked about first.
local function ask_check(firing, time)
  local is_awaited = firing.concurrency or firing.cancelling or target_rules(firing.target).limit
  call('ZREM', is_awaited and key.checks or key.slot_checks, firing.id)
  call('ZADD', is_awaited and key.slot_checks or key.checks, time, firing.id)
  mark_due(key.due_check, 'check', time)
end

local function finish(firing, status)
  leave_status(firing)
  free_slot(firing)
  if firing.concurrency then leave_key_queue(firing) end
  if firing.cancelling then call('ZREM', key.stops, firing.id) end
  if firing.arrival and status ~= 'dead' then
    call('ZREM', key.unfinished, unfinished_entry(firing))
  end
  if status == 'cancelled' then firing.error = firing.cancel_reason or firing.error end
  if status == 'failed' then count_activity('failed', 1) end
  if status == 'failed' or status == 'dead' then count_trouble(firing.trigger_uid, status, 1) end
  local has_run = status == 'succeeded' or status == 'failed'
  count_ending(firing.trigger_uid, status, has_run and now - firing.started_at)
  if status == 'failed' and firing.arrival then
    call('ZADD', key.failed_keys, 0, unfinished_entry(firing))
  end
  -- A retry that never ran leaves the failure before it as the last.
  if firing.last_failure and not firing.started_at then append({ firing.last_failure }) end
  firing.last_failure = nil
  firing.status, firing.finished_at, firing.cancel_reason = status, now, nil
  drop_transient_input(firing)
  save_firing(firing)
  local limits = args.limits
  local kept_days = status == 'dead' and limits.kept_dead_days or limits.kept_firing_days
  call('ZADD', status == 'dead' and key.dead or key.finished, now, firing.id)
  mark_due(key.due_decide, 'decide', now + kept_days * 86400000)
  on_finished(firing.id)
end

-- Whether AWS can be asked if an attempt got through.
local function starts_execution(firing)
  return firing.is_followed or can_be_stopped(firing)
end

local function may_be_running(firing)
  if firing.status == 'started' then return true end
  local is_in_flight = firing.status == 'queued' and firing.reported ~= firing.attempts
  return (firing.unanswered or 0) > 0 and (is_in_flight or starts_execution(firing))
end

-- A firing that is stopping is never attempted again, and keeps its slot and its key.
local function cancel(firing, reason)
  firing.cancel_reason = firing.cancel_reason or reason
  if not may_be_running(firing) then return finish(firing, 'cancelled') end
  firing.cancelling, firing.cancelled_at = true, firing.cancelled_at or now
  if firing.status == 'queued' then stop_waiting(firing) end
  if firing.concurrency and firing.status ~= 'dead' then set_standing(firing, STOPPING) end
  save_firing(firing)
  ask_stop(firing, now)
end

-- An attempt went unanswered, and AWS knows of no execution. AWS can lag, so it is asked once more.
local function cancel_as_never_started(firing)
  finish(firing, 'cancelled')
  if can_be_stopped(firing) and call('HEXISTS', key.firings, firing.id) == 1 then
    ask_stop(firing, now + LAST_STOP_AFTER)
  end
end

-- What only the dispatcher can work out: when a firing's hours next open, or the event of its death.
local function ask_review(firing)
  call('ZADD', key.reviews, now, firing.id)
  mark_due(key.due_launch, 'launch', now)
end

local function join_key_queue(firing)
  if keeps_the_latest(firing) then
    for retry in rivals_in(subject_of(firing), RETRYING) do
      if not is_later(retry, firing) then cancel(retry, 'replaced by the firing ' .. firing.id) end
    end
  end
  local loser, reason = one_too_many(firing)
  if loser then cancel(loser, reason) end
  if loser == firing then return end
  set_standing(firing, WAITING)
  advance_key_queue(subject_of(firing))
end

local function become_due(firing)
  if came_due_in_a_pause(firing) or may_miss_a_cancel(firing) then return begin_hold(firing) end
  local has_place = has_standing(firing, GOING) or has_standing(firing, RETRYING)
  if has_place or not firing.concurrency then return join_target_queue(firing) end
  join_key_queue(firing)
end

-- For a saved firing whose status has just become `queued`.
local function enqueue(firing)
  add_count(key.queued, firing.target, 1)
  if firing.cancel_reason then return finish(firing, 'cancelled') end
  if needs_delay(firing) or would_overtake(firing) then return begin_delay(firing) end
  become_due(firing)
end

-- Ends the delays that the log is decided past. Returns when to look again, if ever.
local function release_delayed(most)
  local earliest = first_score(key.delayed)
  if not earliest then return nil end
  local decided = decided_until()
  -- An event that came during a pause may cancel a firing that had come due by then.
  local resumed_at = tonumber(call('HGET', key.meta, 'resumed_at'))
  if resumed_at and resumed_at > decided then return math.max(earliest, now + 1000) end
  if resumed_at then call('HDEL', key.meta, 'resumed_at') end
  for _, member in ipairs(due_members(key.delayed, decided, most)) do
    -- One that was released before it may have cancelled it.
    if call('ZSCORE', key.delayed, member) then
      local firing = load_firing(string.match(member, '%S+$'))
      end_delay(firing)
      firing.queue_order = next_order()
      save_firing(firing)
      become_due(firing)
    end
  end
  earliest = first_score(key.delayed)
  if earliest and earliest <= decided then return now end
  -- A commit wakes the launcher when the log has moved on. This is only in case that is missed.
  return earliest and (earliest > now and earliest or now + 1000)
end

-- Whether its next attempt starts a function through Tocsin's own workflow.
local function is_followed(firing, rules)
  if firing.arn then return firing.is_followed end
  return (rules.type or firing.target_type) == 'function' and not rules.unfollowed or nil
end

-- Returns its record. Unless it is reported within `args.lease`, it is ready again.
local function begin_attempt(firing, rules)
  take_slot(firing)
  if not firing.arn then
    firing.is_followed = is_followed(firing, rules)
    firing.is_refused = rules.closed and not firing.is_trusted or nil
    firing.arn, firing.target_type = rules.arn or '', rules.type or firing.target_type
  end
  if firing.concurrency then firing.attempted_at = firing.attempted_at or now end
  if has_standing(firing, RETRYING) then set_standing(firing, GOING) end
  firing.attempts = (firing.attempts or 0) + 1
  firing.unanswered = (firing.unanswered or 0) + 1
  call('ZADD', key.attempts, now + args.lease, firing.id)
  return save_firing(firing)
end

local function await_retry(firing, delay)
  -- The limit of an HTTP target is on calls in flight, so failing firings must not use it up.
  if firing.target_type == 'http' then
    -- The attempt may have outlasted its lease, and be ready again as one that has a slot.
    stop_waiting(firing)
    free_slot(firing)
    call('ZADD', key.attempts, now + delay, firing.id)
  else
    call('ZADD', key.attempts, 'XX', now + delay, firing.id)
  end
  save_firing(firing)
  mark_due(key.due_launch, 'launch', now + delay)
end

-- It keeps its key's place meanwhile, and its slot if an attempt may have started it.
local function await_opening(firing, opens_at, closes_at)
  local is_open = opens_at <= now
  firing.closes_at = closes_at
  if not is_open then
    firing.opens_at = opens_at
    if (firing.unanswered or 0) == 0 then free_slot(firing) end
  end
  save_firing(firing)
  if is_open then join_target_queue(firing) else begin_delay(firing) end
end

-- Its execution is known to exist. That can be heard of late, when it is dead or waiting again.
local function start(firing, execution_arn)
  leave_status(firing)
  take_slot(firing)
  if firing.concurrency then set_standing(firing, firing.cancelling and STOPPING or GOING) end
  firing.status, firing.execution_arn = 'started', execution_arn
  firing.started_at, firing.finished_at, firing.last_failure = now, nil, nil
  count_as_running(firing, 1)
  save_firing(firing)
  ask_check(firing, now + FIRST_CHECK)
end

local function revive(firing)
  leave_status(firing)
  -- If an attempt may have got through, only the same state machine can refuse the second.
  if (firing.unanswered or 0) == 0 then firing.arn, firing.is_followed = nil, nil end
  firing.status, firing.finished_at, firing.archived_at = 'queued', nil, nil
  firing.error, firing.bad_input, firing.denied_after, firing.tried_for = nil, nil, nil, nil
  -- Someone asked for it, so it waits for its key, and neither is dropped nor replaces another.
  firing.excess, firing.asked_at, firing.attempted_at = nil, now, nil
  save_firing(firing)
  enqueue(firing)
end
