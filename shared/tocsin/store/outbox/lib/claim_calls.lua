-- uses: bulk_changes
-- Claims the calls that are to be made now: stops, deadman waits, and up to `terms.count` firings,
-- from one target after another. A claim that is not reported within `args.lease` comes due again.
--
-- `terms.room` has, for each pool of threads, how many calls the tenant may begin in it (`total`),
-- and how many for one target (`each`, unless `targets` names it).

local terms = args.claim
local claimed, settings, work_left = {}, {}, 1000
local is_out_of_room, is_out_of_slots = false, false

local is_brought = {}
local function bring_settings(target)
  local record = not is_brought[target] and call('HGET', key.targets, target)
  if record then settings[#settings + 1] = { target, record } end
  is_brought[target] = true
end

local function take_room(pool, target)
  local room = terms.room[pool]
  local for_target = room.targets[target] or room.each
  if math.min(room.total, for_target) <= 0 then
    is_out_of_room = true
    return false
  end
  room.total, room.targets[target] = room.total - 1, for_target - 1
  return true
end

local function return_room(pool, target)
  local room = terms.room[pool]
  room.total, room.targets[target] = room.total + 1, room.targets[target] + 1
end

local function is_full(target, rules)
  return rules.limit and (tonumber(call('HGET', key.slots, target)) or 0) >= rules.limit
end

-- If not, it is put where it must wait.
local function may_be_attempted(firing)
  if may_miss_a_cancel(firing) then
    begin_hold(firing)
  elseif firing.closes_at and firing.closes_at <= now then
    ask_review(firing)
  else
    return not firing.throttle or pass_throttle(firing)
  end
  return false
end

local function rules_of(target)
  if not is_shared(target) then return target_rules(target) end
  return terms.shared[target] or { type = 'shared' }
end

-- Returns 'closed' if the target queue has nothing that may start, 'no room', or 'more'.
local function claim_from(target, share)
  local rules = rules_of(target)
  if rules.paused then return 'closed' end
  local goal = math.min(terms.count, #claimed + share)
  while true do
    local member = members_under(key.queue, target, 1)[1]
    if not member then return 'closed' end
    local rank, id = string.match(member, '( %d )%d+ (%S+)$')
    if rank == NEEDS_SLOT and is_full(target, rules) then
      is_out_of_slots = true
      return 'closed'
    end
    if #claimed >= goal or work_left <= 0 then return 'more' end
    work_left = work_left - 1
    local firing = load_firing(id)
    local target_type = not firing.arn and rules.type or firing.target_type
    local pool = terms.pools[target_type]
    if is_followed(firing, rules) then pool = terms.pools.workflow end
    if not take_room(pool, target) then return 'no room' end
    call('ZREM', key.queue, member)
    if may_be_attempted(firing) then
      claimed[#claimed + 1] = { begin_attempt(firing, rules), call('HGET', key.inputs, id) }
      if terms.has_settings[target_type] then bring_settings(target) end
    else
      return_room(pool, target)
    end
  end
end

-- Returns whether a target queue has more that there is room for.
local function claim_firings()
  local without_room = 0
  while without_room < call('ZCARD', key.ready_targets) do
    if #claimed >= terms.count or work_left <= 0 then return true end
    work_left = work_left - 1
    local target = call('ZRANGE', key.ready_targets, 0, 0)[1]
    local state = claim_from(target, math.ceil(terms.count / call('ZCARD', key.ready_targets)))
    if state == 'closed' then
      call('ZREM', key.ready_targets, target)
    else
      call('ZADD', key.ready_targets, next_order(), target)
      without_room = state == 'no room' and without_room + 1 or 0
    end
  end
  return false
end

-- Leases the due members of a set to the caller, as `read` gives them. Also returns when the next
-- is due, unless that waits for room.
local function claim_due(zset, pool, read)
  local found = {}
  for _, member in ipairs(due_members(zset, now, math.ceil(terms.count / 4))) do
    local item = read(member)
    if not item then
      call('ZREM', zset, member)
    elseif take_room(pool, '') then
      call('ZADD', zset, now + args.lease, member)
      found[#found + 1] = item
    else
      return found, nil
    end
  end
  return found, first_score(zset)
end

local function read_wait(scope)
  local time = tonumber(call('ZSCORE', key.waits, scope))
  return time and { scope, time }
end

local function read_record(id)
  return call('HGET', key.firings, id)
end

local function claim_reviews()
  local records = {}
  for i, id in ipairs(due_members(key.reviews, now, 200)) do
    call('ZADD', key.reviews, now + args.lease, id)
    records[i] = read_record(id)
  end
  return records
end

local function ready_due_attempts()
  for _, id in ipairs(due_members(key.attempts, now, 200)) do
    call('ZREM', key.attempts, id)
    join_target_queue(load_firing(id))
  end
end

-- For a script that ends claims and makes none. Left due at the end of their lease, the tenant
-- would cost a claim that finds nothing, and keep a lean dispatcher from resting.
local function forget_ended_leases()
  if call('EXISTS', key.attempts, key.ready_targets, key.bulk_changes) > 0 then return end
  local time
  for _, zset in ipairs({ key.delayed, key.throttles, key.wait_starts, key.stops, key.reviews }) do
    time = earlier(time, first_score(zset))
  end
  set_due(key.due_launch, time)
end

-- For the end of a script, which then wakes no launcher. False if nothing was asked for.
local function claim_calls()
  -- Shared targets are kept in another partition, so the caller must bring their rules.
  if not terms or not terms.shared and call('HEXISTS', key.meta, 'starts_shared') == 1 then
    return false
  end
  local are_bulk_changes_done = do_bulk_changes(BULK_CHANGE_WORK)
  -- When there is next something to do, apart from what waits for room.
  local time = now
  if are_bulk_changes_done then
    time = release_delayed(100)
    release_due_throttles()
    ready_due_attempts()
  end
  local waits, next_wait = claim_due(key.wait_starts, 'workflows', read_wait)
  local stops, next_stop = claim_due(key.stops, 'stops', read_record)
  if are_bulk_changes_done and claim_firings() then time = now end
  local reviews = claim_reviews()
  time = earlier(earlier(time, first_score(key.reviews)), earlier(next_wait, next_stop))
  time = earlier(time, earlier(first_score(key.attempts), first_score(key.throttles)))

  -- The launcher comes back when it has room. Were the tenant left due now, work for its other
  -- targets would not be announced.
  set_due(key.due_launch, earlier(time, is_out_of_room and now + 1000 or nil))
  local next_in = time and math.max(0, time - now) or -1
  return { now, claimed, settings, waits, stops, reviews, next_in, is_out_of_room, is_out_of_slots }
end
