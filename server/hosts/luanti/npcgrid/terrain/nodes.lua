-- What each node is to a walking mob. native/terrain.lua makes voxels of these numbers.

local nodes = {
  AIR = 1, -- It walks through.
  WATER = 2, -- It wades through, if its head stays clear.
  SOLID = 3, -- It stands on top.
  BARRIER = 4, -- It neither enters nor stands on top: fences, fire, lava.
  UNLOADED = 5,
  -- A node whose collision box is no thicker than this, such as snow or a carpet, is walked over.
  THIN = 0.25,
}

---@param definition table
---@return boolean
local function is_thin(definition)
  local box = definition.collision_box or definition.drawtype == "nodebox" and definition.node_box
  if not box or box.type ~= "fixed" or not box.fixed then return false end
  for _, part in ipairs(type(box.fixed[1]) == "table" and box.fixed or { box.fixed }) do
    if math.max(part[2] or 0, part[5] or 0) > nodes.THIN - 0.5 then return false end
  end
  return true
end

---@param definition? table
---@return integer
local function classify(definition)
  if not definition then return nodes.SOLID end
  local groups = definition.groups or {}
  if (groups.npcgrid_open or 0) > 0 then return nodes.AIR end
  if (groups.npcgrid_barrier or 0) > 0 or groups.fence or groups.wall
    or definition.drawtype == "fencelike" or (definition.damage_per_second or 0) > 0 then
    return nodes.BARRIER
  end
  if definition.walkable ~= false then return is_thin(definition) and nodes.AIR or nodes.SOLID end
  return (definition.liquidtype or "none") == "none" and nodes.AIR or nodes.WATER
end

---@type table<integer, integer> By content id, worked out on first use.
nodes.class_of = setmetatable({ [minetest.CONTENT_IGNORE] = nodes.UNLOADED }, {
  __index = function(known, id)
    known[id] = classify(minetest.registered_nodes[minetest.get_name_from_content_id(id)])
    return known[id]
  end,
})

return nodes
