#!lua flags=allow-oom
-- Whether the caller is the one to wake the partition's dispatcher, and for how long nobody need
-- ask again. Until `awake_until`, some dispatcher is sure to look at the partition once more.

local TIME_TO_WAKE = 5000

local left = (tonumber(call('HGET', key.dispatcher, 'awake_until')) or 0) - now
-- Any more than that was written before the clock stepped back.
if left > 0 and left <= TIME_TO_WAKE then return { 0, left } end

local function is_due(set, ahead)
  return due_members(set, now + ahead, 1)[1]
end
local has_work = is_due(key.due_decide, args.ahead) or is_due(key.due_launch, args.ahead)
  or is_due(key.due_rollout, args.ahead) or is_due(key.due_archive, args.chores_ahead)
if not has_work then return { 0, 0 } end
call('HSET', key.dispatcher, 'awake_until', now + TIME_TO_WAKE)
return { 1, TIME_TO_WAKE }
