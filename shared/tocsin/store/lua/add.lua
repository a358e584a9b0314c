#!lua
-- uses: add_firings append
-- A firing made by hand. Its events go with it, so a second try adds neither.

if call('HEXISTS', key.firings, args.firings[1][1]) == 1 then return end
add_firings(args.firings)
append(args.events)
