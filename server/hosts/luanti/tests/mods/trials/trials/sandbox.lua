-- Nothing that another mod can see, or can put in the mod's path, gives it the FFI.

local kit = ...

return function()
  stage.field(16, 16)
  local mob, bait = stage.spawn("runner", 3, 3), stage.spawn("bait", 12, 12)
  kit.send({ mob }, bait)
  kit.await_arrival("the mob to walk", { mob }, bait:get_pos())
  for _, line in ipairs({ "invite bob", "tickets", "status", "reload", "revoke bob" }) do
    assert(stage.command(line))
  end
  spy.search({ _G, npcgrid.status(), npcgrid.get_order(mob), npcgrid.get_route(mob) })
  assert(spy.calls > 0, "the spy did not load before the mod")
  assert(not spy.leak, "there is a leak: " .. tostring(spy.leak))
end
