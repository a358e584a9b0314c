-- Many fields of a hash in few commands, as a table of their values by name.

local function get_fields(hash, names)
  local values = {}
  for from = 1, #names, CHUNK do
    local chunk = call('HMGET', hash, unpack(names, from, math.min(from + CHUNK - 1, #names)))
    for i, value in ipairs(chunk) do values[names[from + i - 1]] = value or nil end
  end
  return values
end

local function set_fields(hash, values)
  local list, length = {}, 0
  for name, value in pairs(values) do
    list[length + 1], list[length + 2], length = name, value, length + 2
  end
  call_in_chunks('HSET', hash, list)
end
