-- Mobs wait for land that is not loaded, and come back with the land that they stood on.

local kit = ...

local NEAR, MIDDLE = { 0, 0, 15, 15 }, { 16, 0, 31, 15 }

---@param x integer
---@return boolean
local function is_loaded(x) return minetest.get_node_or_nil(vector.new(x, 4, 8)) ~= nil end

return function()
  stage.field(48, 16)
  -- Under 3 s, Luanti unloads even the blocks that are active.
  minetest.settings:set("server_unload_unused_data_timeout", "4")
  stage.hold(MIDDLE, false)
  stage.await("the middle to be unloaded", function() return not is_loaded(24) end)

  local mob, goal = stage.spawn("runner", 4, 8), vector.new(42, 4, 8)
  kit.send({ mob }, goal)
  kit.await_state("a goal beyond unloaded land to be unreachable", mob, "unreachable")
  assert(not is_loaded(24), "the unloaded land has been loaded")

  minetest.load_area(vector.new(24, 4, 8))
  stage.hold(MIDDLE, true)
  kit.await_arrival("the mob to cross the land once it is loaded", { mob }, goal)

  stage.spawn("runner", 4, 8)
  stage.await("a second mob", function() return npcgrid.status().mobs == 2 end)
  stage.hold(NEAR, false)
  stage.await("the deactivated mob to go", function() return npcgrid.status().mobs == 1 end)
  stage.await("its land to be unloaded", function() return not is_loaded(4) end)

  minetest.load_area(vector.new(4, 4, 8))
  stage.hold(NEAR, true)
  local woken = stage.await("the mob to wake", function()
    return minetest.get_objects_inside_radius(vector.new(4, 4, 8), 8)[1]
  end)
  kit.send({ woken }, vector.new(36, 4, 8))
  kit.await_arrival("the woken mob to walk", { woken }, vector.new(36, 4, 8))
end
