-- The voxels and the links of the one layer.

local c = ... ---@type Native
local ffi, lib, check, SHIFT = c.ffi, c.lib, c.check, c.NODE_TO_CELL

local LAYER, SIDE = 0, 16
local VOLUME = SIDE * SIDE * SIDE

-- By the classes of terrain/nodes.lua.
local VOXELS = ffi.new("uint8_t[256]", {
  0, lib.NPCGRID_VOXEL_AIR, lib.NPCGRID_VOXEL_WATER, lib.NPCGRID_VOXEL_SOLID,
  lib.NPCGRID_VOXEL_BARRIER,
})

local cells = ffi.new("uint8_t[?]", VOLUME)
local voxels = ffi.new("NpcgridVoxels", { cells = cells, size = 1, counts = { SIDE, SIDE, SIDE } })

-- A link only points to the numbers of its kinds, so this keeps them from the collector.
local numbers

local terrain = {}

---Makes all unknown. Mobs stand still until the ground under them has been baked.
function terrain.clear()
  check(lib.npcgrid_fill_terrain(c.server, LAYER, lib.NPCGRID_GROUND_UNKNOWN))
end

---Hands over a mapblock, which is baked off the step.
---@param origin Position
---@param classes? string A byte for each node, in a VoxelManip's order. With none, it is unloaded.
function terrain.set_block(origin, classes)
  voxels.first[0], voxels.first[1], voxels.first[2] = origin.x, origin.y, origin.z
  if not classes then
    return check(lib.npcgrid_unload_voxels(c.server, LAYER, voxels.first, voxels.counts))
  end
  if #classes ~= VOLUME then c.error("a mapblock has the wrong size", 0) end
  ffi.copy(cells, classes, VOLUME)
  for index = 0, VOLUME - 1 do cells[index] = VOXELS[cells[index]] end
  check(lib.npcgrid_set_voxels(c.server, LAYER, voxels, ffi.sizeof(voxels)))
end

---@return string? # Why some voxels could not be baked since the last call.
function terrain.fault()
  local is_sound = lib.npcgrid_check_baking(c.server) == lib.NPCGRID_CODE_OK
  return not is_sound and ffi.string(lib.npcgrid_last_error()) or nil
end

---@param id integer
---@param from Position The node that holds a mob's feet at the start.
---@param to Position The same at the end.
---@param cost number
---@param kinds string[]
function terrain.set_link(id, from, to, cost, kinds)
  numbers = ffi.new("uint32_t[?]", #kinds)
  for index = 1, #kinds do check(lib.npcgrid_kind(c.server, kinds[index], numbers + index - 1)) end
  local link = ffi.new("NpcgridLink", {
    from = { from.x + SHIFT, from.y, from.z + SHIFT }, to = { to.x + SHIFT, to.y, to.z + SHIFT },
    dimensions = 3, has_cost = 1, cost = cost, kinds = numbers, kind_count = #kinds,
  })
  check(lib.npcgrid_set_link(c.server, id, link, ffi.sizeof(link)))
end

---@param id integer
function terrain.remove_link(id) check(lib.npcgrid_remove_link(c.server, id)) end

return terrain
