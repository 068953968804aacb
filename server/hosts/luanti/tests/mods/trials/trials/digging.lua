-- Digging and building are followed at once, though blocks are hardly ever read again.

local kit = ...

-- A round of the blocks takes several times as long, and could not be in time for every edit.
local PROMPT_STEPS = 20

return function()
  stage.field(48, 48)
  stage.fill("stage:stone", { 20, 4, 1, 20, 6, 46 })
  local mob = stage.spawn("runner", 19, 8)
  -- It is only asked which way it would go. A heading needs no advice, so steps can be counted.
  npcgrid.set_steered(mob, false)
  npcgrid.set_heading(mob, vector.new(1, 0, 0))
  mob:set_pos(vector.new(19.1, 4, 8))

  ---@return boolean
  local function is_way_open() return (kit.order(mob).velocity or vector.zero()).x > 4 end
  ---@return boolean
  local function is_way_shut() return not is_way_open() end

  stage.wait(2 * PROMPT_STEPS)
  assert(is_way_shut(), "the mob would walk into the wall")
  for _ = 1, 4 do
    for y = 4, 5 do minetest.dig_node(vector.new(20, y, 8)) end
    stage.await("the way to open where the wall was dug", is_way_open, PROMPT_STEPS)
    for y = 4, 5 do minetest.place_node(vector.new(20, y, 8), { name = "stage:stone" }) end
    stage.await("the way to shut where the wall was built", is_way_shut, PROMPT_STEPS)
  end

  stage.fill("air", { 20, 4, 8, 20, 5, 8 })
  npcgrid.terrain_changed(vector.new(20, 5, 8), vector.new(20, 4, 8))
  stage.await("the way to open after `terrain_changed`", is_way_open, PROMPT_STEPS)
end
