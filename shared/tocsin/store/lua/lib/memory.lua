-- How full the server is. A server without maxmemory is never full.
local function memory_percent()
  local info = call('INFO', 'memory')
  local most = tonumber(string.match(info, '\nmaxmemory:(%d+)')) or 0
  if most == 0 then return 0 end
  return math.floor(100 * string.match(info, '\nused_memory:(%d+)') / most)
end
