-- Entities vanish at the worst moments, and without a word to npcgrid.

local kit = ...

---@param count integer
local function await_entities(count)
  stage.await(count .. " entities", function()
    local status = npcgrid.status()
    return assert(status.is_running, status.failure) and status.entities == count
  end)
end

return function()
  stage.field(48, 16)
  local mob, bait = stage.spawn("runner", 4, 8), stage.spawn("bait", 44, 8)
  kit.send({ mob }, bait)
  stage.await("the chase", function() return mob:get_pos().x > 6 end)
  bait:remove()
  await_entities(1)
  -- This one takes the slot of the last, and must not take over the chase.
  bait = stage.spawn("bait", 44, 8)
  kit.await_state("the chase to end", mob, "idle")
  assert(not kit.order(mob).target, "the mob still has a target")

  -- All within one step: a goal that then leaves, and a mob that comes and goes.
  kit.send({ mob }, bait)
  npcgrid.remove(bait)
  npcgrid.remove(stage.spawn("runner", 20, 8))
  npcgrid.remove(mob)
  npcgrid.add(mob, "runner")
  stage.wait(2)
  await_entities(1)

  -- A goal that is gone before npcgrid has heard of it, or of the mobs that are after it.
  local chasers = {}
  for index = 1, 6 do chasers[index] = stage.spawn("runner", 20 + index, 4) end
  bait = stage.spawn("bait", 44, 8)
  kit.send(chasers, bait)
  bait:remove()
  stage.wait(2)
  await_entities(7)

  local random, crowd = PcgRandom(1), {}
  for _ = 1, 100 do
    local index = random:next(1, 20)
    if crowd[index] then crowd[index]:remove() end
    crowd[index] = stage.spawn("runner", random:next(2, 45), random:next(2, 13))
    local other = crowd[random:next(1, 20)]
    if other and other ~= crowd[index] then kit.send({ crowd[index] }, other) end
    stage.wait(1)
  end
  minetest.clear_objects({ mode = "quick" })
  await_entities(0)
  assert(not npcgrid.get_order(mob), "a cleared mob has an order")
end
