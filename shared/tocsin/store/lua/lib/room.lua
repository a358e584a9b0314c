-- uses: history memory

-- Names the limit that leaves no room for that many more bytes, once history has made way.
local function limit_reached(bytes)
  local limits = args.limits
  if memory_percent() >= limits.memory_percent then return 'memory' end
  if shed(limits.tenant_bytes - bytes) + bytes > limits.tenant_bytes then return 'bytes' end
end
