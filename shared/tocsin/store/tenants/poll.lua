#!lua flags=allow-oom
-- uses: memory
-- A dispatcher's look at one partition: whether it is still the newest there, how full the server
-- is, and for each kind of work the tenants that are due soon.

local HEARTBEAT = 5000

local function note_run()
  call('HSET', key.dispatcher, 'ran_at', now)
end

local seen = call('HMGET', key.dispatcher, 'invocation', 'ran_at')
local ran_at = tonumber(seen[2]) or now
if ran_at > now + HEARTBEAT then
  -- The clock has come back from a jump. What came due during it must not wait to be reached again.
  for _, set in ipairs({ key.due_decide, key.due_launch }) do
    for _, tenant in ipairs(call('ZRANGE', set, now, ran_at + HEARTBEAT, 'BYSCORE')) do
      call('ZADD', set, now, tenant)
    end
  end
  note_run()
end
if args.takes_over or not seen[1] then
  call('HSET', key.dispatcher, 'invocation', args.invocation)
  note_run()
elseif seen[1] ~= args.invocation then
  return false
elseif now - ran_at >= HEARTBEAT then
  note_run()
end
if args.stays_for > 0 then call('HSET', key.dispatcher, 'awake_until', now + args.stays_for) end

local function due_soon(set, ahead)
  local latest = now + (ahead or args.ahead)
  return call('ZRANGE', set, '-inf', latest, 'BYSCORE', 'LIMIT', 0, 1000, 'WITHSCORES')
end
local percent, is_fresh = memory_percent()
return {
  now, is_fresh and percent, store_time - now, call('HDEL', key.dispatcher, 'has_refused'),
  due_soon(key.due_decide), due_soon(key.due_launch), due_soon(key.due_check, args.chores_ahead),
  due_soon(key.due_archive, args.chores_ahead), due_soon(key.due_rollout),
}
