#!lua flags=allow-oom
-- uses: transitions
-- Cancels a firing that has certainly not started. One that has is only marked, so that the end
-- of its execution counts as a cancellation and not as a failure.

local firing = load_firing(args.id)
if not firing then return false end
local may_have_started = (firing.unanswered or 0) > 0
if firing.status == 'started' then
  firing.cancelling = true
elseif (firing.status == 'queued' or firing.status == 'dead') and not may_have_started then
  finish(firing, 'cancelled')
end
return save_firing(firing)
