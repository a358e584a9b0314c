-- Reading and writing one firing's record, which holds no payload.

local function load_firing(id)
  local record = call('HGET', key.firings, id)
  return record and cjson.decode(record)
end

local function save_firing(firing)
  local record = cjson.encode(firing)
  call('HSET', key.firings, firing.id, record)
  return record
end

-- The part of a target's settings that the outbox acts on: its `limit` and its `arn`.
local function target_rules(target)
  return cjson.decode(call('HGET', key.target_rules, target) or '{}')
end
