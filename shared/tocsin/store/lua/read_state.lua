#!lua flags=no-writes
-- uses: state
-- For each scope, its size and some slots: those named in `keys`, or else the first `args.each`
-- that are due before `args.before`. Also returns the time of the earliest that was left out.

local found, left_out, bytes = {}, false, 0
for index, scope in ipairs(args.scopes) do
  local values, times = scope_keys(index)
  local slots = {}
  for rank, name in ipairs(scope.keys or due_members(times, '(' .. args.before, args.each + 1)) do
    local due = tonumber(call('ZSCORE', times, name))
    if not scope.keys and (rank > args.each or bytes > args.bytes) then
      left_out = earlier(left_out, due)
      break
    elseif due then
      local value = call('HGET', values, name)
      slots[#slots + 1], bytes = { name, due, value }, bytes + #value
    end
  end
  found[index] = { call('HLEN', values), slots }
end
return { found, left_out }
