#!lua flags=allow-oom
-- uses: transitions append claim_calls
-- Records how calls went. A successful start counts whichever attempt it came from; a failure
-- counts only from the latest, since a launcher that was frozen can report very late.

local function attempt_succeeded(firing, report)
  if firing.status == 'cancelled' and report.status == 'started' and not firing.execution_arn then
    -- It was taken for never started, and this attempt was slower than any should be.
    firing.execution_arn, firing.cancelled_at = report.execution_arn, now
    save_firing(firing)
    ask_stop(firing, now)
  elseif firing.status == 'queued' or firing.status == 'dead' then
    note_error(firing, nil)
    if report.status == 'delivered' then
      firing.started_at, firing.execution_arn = now, report.execution_arn
      if report.output then keep_output(firing, report.output) end
      return finish(firing, 'delivered')
    end
    start(firing, report.execution_arn)
    if firing.cancelling then ask_stop(firing, now) end
  end
end

local function attempt_failed(firing, report)
  if firing.status ~= 'queued' or firing.attempts ~= report.attempt
    or firing.reported == report.attempt then
    return
  end
  firing.reported, firing.tried_for = report.attempt, report.tried_for
  firing.denied_after = report.denied_after
  if report.was_refused then firing.unanswered = firing.unanswered - 1 end
  note_error(firing, report.error)
  if firing.cancelling then
    cancel(firing)
  elseif report.status == 'dead' then
    finish(firing, 'dead')
    append({ report.event })
  else
    await_retry(firing, report.delay)
  end
end

-- A stop succeeds on an execution that has ended, too. So only settling tells how it ended.
local function stop_succeeded(firing, stop)
  call('ZREM', key.stops, firing.id)
  if firing.status == 'cancelled' then
    firing.execution_arn = stop.execution_arn
    return save_firing(firing)
  end
  if firing.status ~= 'started' then start(firing, stop.execution_arn) end
  ask_check(firing, now)
end

-- Until every attempt has run out of time, one of them may still start the execution.
local function stop_found_nothing(firing, stop)
  if stop.claimed_at < (firing.cancelled_at or 0) + args.lease then return end
  if firing.status == 'cancelled' then
    call('ZREM', key.stops, firing.id)
  else
    cancel_as_never_started(firing)
  end
end

local function stop_failed(firing, stop)
  if firing.status ~= 'cancelled' then
    note_error(firing, stop.error)
    save_firing(firing)
  end
  ask_stop(firing, now + stop.delay)
end

for _, report in ipairs(args.attempts) do
  local firing = load_firing(report.id) or {}
  local has_succeeded = report.status == 'started' or report.status == 'delivered'
  if firing.throttle and (has_succeeded or firing.attempts == report.attempt) then
    recount_start(firing)
  end
  if has_succeeded then attempt_succeeded(firing, report) else attempt_failed(firing, report) end
end

for _, review in ipairs(args.reviews) do
  if call('ZREM', key.reviews, review.id) == 1 then
    local firing = load_firing(review.id)
    if firing.status == 'queued' then
      await_opening(firing, review.opens_at, review.closes_at)
    elseif review.event then
      append({ review.event })
    end
  end
end

local STOP_OUTCOMES = {
  stopped = stop_succeeded, running = stop_succeeded, missing = stop_found_nothing,
  failed = stop_failed,
}
for _, stop in ipairs(args.stops) do
  -- If it has been asked for again since it was claimed, this answer is out of date.
  local due = tonumber(call('ZSCORE', key.stops, stop.id))
  local firing = due and load_firing(stop.id)
  if firing and (due == stop.claimed_at + args.lease or stop.outcome == 'stopped') then
    STOP_OUTCOMES[stop.outcome](firing, stop)
  end
end

for _, wait in ipairs(args.waits) do
  if tonumber(call('ZSCORE', key.waits, wait[1])) == wait[2] then
    call('ZREM', key.wait_starts, wait[1])
  end
end
if not args.claim then forget_ended_leases() end
return claim_calls()
