-- Tags, health and hits reach the influence rules, and packs and bindings reach the orders.

local kit = ...

npcgrid.register_tag("armed")
npcgrid.register_influence({ on = "hare", from = "hero", source_tags = "armed", weight = -40 })
npcgrid.register_influence({ on = "hare", from = "hero", health_below = 0.5, weight = -40 })
npcgrid.register_influence({ on = "hare", when = "attacker", weight = -40 })
npcgrid.register_kind("hare", { speed = 6 })
npcgrid.register_kind("hero", { role = "player" })
npcgrid.register_kind("orc", { bindings = true, weapons = { { damage = 12, range = 2 } } })
npcgrid.register_kind("deer", { pack = { join_chance = 1, leave_chance = 0 } })

---@param why string
---@param scare fun(hare: ObjectRef, hero: ObjectRef)
local function flight(why, scare)
  local hare, hero = stage.spawn("hare", 14, 16), stage.spawn("hero", 16, 16)
  stage.wait(15)
  assert(hare:get_pos().x == 14, "the hare ran for no reason")
  scare(hare, hero)
  stage.await("the hare to run " .. why, function() return hare:get_pos().x < 11 end)
  hare:remove()
  hero:remove()
  stage.await("an empty field", function() return npcgrid.status().entities == 0 end)
end

return function()
  stage.field(32, 32)
  flight("from an armed hero", function(_, hero) npcgrid.set_tag(hero, "armed", true) end)
  flight("when it is hurt", function(hare) npcgrid.set_health(hare, 0.2) end)
  flight("from its attacker", npcgrid.report_hit)

  local one, other = stage.spawn("deer", 10, 10), stage.spawn("deer", 14, 10)
  stage.await("a pack with one leader", function()
    local first, second = kit.order(one), kit.order(other)
    return first.pack and first.pack == second.pack and first.is_leader ~= second.is_leader
      and first.conduct
  end)
  -- They would fight the hero themselves, and leave the orcs nothing to do.
  one:remove()
  other:remove()

  local hero, orcs = stage.spawn("hero", 16, 26), {}
  for index = 1, 4 do orcs[index] = stage.spawn("orc", 6 * index, 18) end
  stage.await("a binding against the hero", function()
    for _, orc in ipairs(orcs) do
      local order = kit.order(orc)
      if order.binding and order.strategy and order.target == hero then return true end
    end
  end)
end
