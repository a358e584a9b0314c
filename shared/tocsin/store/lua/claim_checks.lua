#!lua flags=allow-oom
-- uses: firing due
-- The started firings that are due to be asked about, those that hold a limited target's slot
-- first. The older an execution, the less often it is asked about.

local SHORTEST = 20000
local records = {}

local function claim_from(checks, longest)
  for _, id in ipairs(due_members(checks, now, args.count - #records)) do
    local record = call('HGET', key.firings, id)
    local age = now - cjson.decode(record).started_at
    call('ZADD', checks, now + math.max(SHORTEST, math.min(math.floor(age / 20), longest)), id)
    records[#records + 1] = record
  end
end

claim_from(key.slot_checks, 45000)
claim_from(key.checks, 900000)
local time = earlier(first_score(key.slot_checks), first_score(key.checks))
return { now, records, set_due(key.due_check, time) }
