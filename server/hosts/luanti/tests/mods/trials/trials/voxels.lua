-- Steps, liquids, cliffs, floors and drops.

local kit = ...

local STONE = "stage:stone"

---Lava and deep water lie across the way, each with one place to cross. Then comes a snowy hill.
local function liquids_and_steps()
  stage.fill("stage:lava", { 8, 3, 1, 10, 3, 11 })
  -- The river's bed shelves, so only the depth of the water keeps a mob out of it.
  stage.fill("stage:water", { 14, 3, 1, 18, 3, 14 })
  stage.fill("stage:water", { 15, 2, 4, 17, 2, 14 })
  for rise = 0, 2 do stage.fill(STONE, { 22 + rise, 4 + rise, 1, 29 - rise, 4 + rise, 14 }) end
  stage.fill("stage:snow", { 22, 5, 1, 22, 5, 14 })

  for what, pool in pairs({ lava = vector.new(9, 3, 5), ["deep water"] = vector.new(16, 2, 9) }) do
    local bather = stage.spawn("runner", 12, 7)
    kit.send({ bather }, vector.new(12, 4, 4))
    kit.await_arrival("the ground to be surveyed", { bather }, vector.new(12, 4, 4))
    kit.send({ bather }, pool)
    kit.await_each("a goal in " .. what .. " to be unreachable", { bather }, function()
      return kit.order(bather).state == "unreachable"
    end)
    bather:remove()
  end

  local mob, goal = stage.spawn("runner", 3, 7), vector.new(33, 4, 7)
  kit.send({ mob }, goal)
  kit.await_arrival("the mob to cross the liquids and the hill", { mob }, goal, function(at)
    assert(minetest.get_node(vector.offset(at, 0, -1, 0)).name ~= "stage:lava", "a mob is on lava")
    assert(at.y > 2.5, "the mob is in deep water")
  end)
end

---A plateau's only ramp is on its far side.
local function cliff()
  stage.fill(STONE, { 38, 4, 4, 43, 5, 11 })
  stage.fill(STONE, { 44, 4, 6, 44, 4, 9 })
  local mob, goal = stage.spawn("runner", 35, 8), vector.new(40, 6, 8)
  kit.send({ mob }, goal)
  kit.await_arrival("the mob to find the ramp", { mob }, goal)
end

---A stair one node wide leads to a floor right above the mobs.
local function storeys()
  stage.fill(STONE, { 3, 7, 19, 12, 7, 28 })
  for rise = 0, 3 do stage.fill(STONE, { 16 - rise, 4, 24, 16 - rise, 4 + rise, 24 }) end
  local mobs = { stage.spawn("runner", 6, 22), stage.spawn("runner", 6, 26) }
  local bait = stage.spawn("bait", 6, 24, 8)
  kit.send(mobs, bait)
  kit.await_arrival("the mobs to reach the upper floor", mobs, bait:get_pos())
  assert(kit.order(mobs[1]).target == bait, "the order does not name its target")
  kit.send(mobs, vector.new(6, 4, 24))
  kit.await_arrival("the mobs to come down from the upper floor", mobs, vector.new(6, 4, 24))
end

---A mob jumps down three nodes, and cannot get back.
local function drop()
  local mob = stage.spawn("runner", 32, 24, 7)
  kit.send({ mob }, vector.new(42, 4, 24))
  kit.await_arrival("the mob to jump off the ledge", { mob }, vector.new(42, 4, 24))
  kit.send({ mob }, vector.new(32, 7, 24))
  kit.await_state("the ledge to be out of reach", mob, "unreachable")
end

return function()
  stage.field(48, 32)
  stage.fill(STONE, { 1, 4, 15, 46, 12, 16 })
  -- The ledge is there from the start, or a mob would walk off it before the mod had seen it.
  stage.fill(STONE, { 30, 4, 22, 34, 6, 26 })
  liquids_and_steps()
  cliff()
  storeys()
  drop()
end
