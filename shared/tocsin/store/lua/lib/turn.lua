-- A writer that keeps losing the race for the revision takes the turn, and the others wait for
-- it. This only prevents starvation: safety rests on the revision alone.

local function is_anothers_turn()
  local holder = call('GET', key.turn)
  return holder and holder ~= args.turn
end

local function take_turn()
  if args.turn then call('SET', key.turn, args.turn, 'PX', 2000) end
end
