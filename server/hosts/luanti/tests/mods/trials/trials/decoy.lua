-- A mod that lies about the world's path neither gets the key nor has one of its own taken on.

return function()
  assert(not npcgrid.status().is_running, "a forged state folder was taken on")
  assert(minetest.rmdir(spy.decoy .. "/npcgrid-state", true))
  assert(stage.command("reload"))
  local way = spy.reach(stage.invite("bob"))
  assert(not way, "there is a leak by " .. tostring(way))
end
