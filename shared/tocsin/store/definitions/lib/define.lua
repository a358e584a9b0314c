-- uses: priority append state target_queues memory audit edits bulk_changes pauses behind
-- uses: tenant_list stats

local LEAST_AUDIT_BYTES = 1048576

local function write_definitions()
  -- Each write is {index of its hash among the extra keys, field, value or nothing}.
  for _, write in ipairs(args.writes) do
    if write[3] then
      call('HSET', extra_key(write[1]), write[2], write[3])
    else
      call('HDEL', extra_key(write[1]), write[2])
    end
  end
  for _, name in ipairs(args.pause_boundaries) do add_pause_boundary(name) end
  for _, name in ipairs(args.backdated_boundaries) do backdate_last_boundary(name) end
  for _, uid in ipairs(args.deleted_triggers) do forget_stats_of(uid) end
  for _, name in ipairs(args.unobserved) do call('ZREM', key.observed, name) end
  for _, target in ipairs(args.changed_targets) do mark_ready(target) end
end

-- While the server is crowded, a tenant's record of changes makes room by itself and does not grow.
local function record_change(is_crowded)
  local function most_bytes(count)
    local limit = args.audit.most_bytes
    if not is_crowded then return limit end
    return math.min(limit, math.max(audit_bytes(count), LEAST_AUDIT_BYTES))
  end
  local audit = { entries = args.audit.entries, most_bytes = most_bytes('audit') }
  record_versions(args.versions, most_bytes('live'))
  record_audit(audit)
end

-- Changes definitions, only if none has changed since they were read.
local function define()
  local version = call('HGET', key.meta, 'definitions') or ''
  if version == args.new_version then return 'written' end
  if version ~= args.version or another_has_priority() or refusal_of_id() then return 'raced' end
  if args.revision and args.revision ~= call('HGET', key.meta, 'revision') then return 'raced' end
  for _, scope in ipairs(args.empty_scopes) do
    if call('HEXISTS', key.scope_bytes, scope) == 1 then return 'raced' end
  end
  for _, uid in ipairs(args.without_firings) do
    if call('ZLEXCOUNT', key.unfinished, '[' .. uid .. ':', '(' .. uid .. ';') > 0 then
      return 'raced'
    end
  end
  if args.is_between_events and call('HEXISTS', key.meta, 'bookmark') == 1 then return 'raced' end
  local percent = memory_percent()
  if args.refused_at_percent and percent >= args.refused_at_percent then return 'memory' end

  call('DEL', key.priority, key.erased)
  list_tenant()
  call('HSET', key.meta, 'definitions', args.new_version, 'revision', args.new_version,
    'definition_bytes', args.bytes)
  note_edit(version, args.new_version)
  write_definitions()
  record_change(percent >= args.crowded_at_percent)
  write_scopes()
  note_fallen_behind(args.fallen_behind, append(args.events))
  add_bulk_changes(args.bulk_changes)
  -- Deciding works out when the tenant is next due, and removes one that has nothing left.
  mark_due(key.due_decide, 'decide', now)
  if call('EXISTS', key.running_rollouts) == 1 then mark_due(key.due_rollout, 'rollout', now) end
  return 'written'
end
