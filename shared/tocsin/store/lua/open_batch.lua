#!lua flags=allow-oom
-- uses: read_events turn state
-- Everything that deciding starts from, as of one moment.

if is_anothers_turn() then return false end
take_turn()

local meta = call('HMGET', key.meta, 'revision', 'definitions', 'cursor', 'resume_after', 'clock')
local cursor = meta[3] or '0-0'
local time = math.max(now, tonumber(meta[5]) or 0)
local events, is_at_end = {}, false
if args.count > 0 then
  events, is_at_end = read_events('XRANGE', cursor, '+', args.count, args.bytes)
end

local timers = call('ZRANGE', key.timers, '-inf', '(' .. time, 'BYSCORE', 'LIMIT', 0,
  args.most_scopes + 1, 'WITHSCORES')
-- Timers are about to fire because nothing more arrived before this time. Make that stay true.
local is_complete = is_at_end and #timers > 0
if is_complete then call('HSET', key.meta, 'clock', time) end

return {
  time, meta[1] or '', meta[2] or '', cursor, meta[4] or '', events, is_complete and time or 0,
  timers, due_members(key.waits, now - WAIT_GRACE, 100), call('HGETALL', key.queued),
}
