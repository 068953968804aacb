-- Where a mob can stand and step. A spot is the node that holds its feet.

local import = ...
local blocks, config, nodes = import("terrain/blocks"), import("config"), import("terrain/nodes")

local class_at, AIR, WATER, SOLID = blocks.class_at, nodes.AIR, nodes.WATER, nodes.SOLID
local HEADROOM, MAX_DROP = config.headroom, config.max_drop

local walkable = {
  -- The four ways out of a spot.
  SIDE_X = { 1, -1, 0, 0 },
  SIDE_Z = { 0, 0, 1, -1 },
}

---@param x integer
---@param z integer
---@param low integer
---@param high integer
---@return boolean
local function is_clear(x, z, low, high)
  for y = low, high do
    if class_at(x, y, z) ~= AIR then return false end
  end
  return true
end

---@param x integer
---@param y integer
---@param z integer
---@return boolean
local function is_spot(x, y, z)
  if class_at(x, y - 1, z) ~= SOLID then return false end
  local feet = class_at(x, y, z)
  if HEADROOM == 1 then return feet == AIR end
  return (feet == AIR or feet == WATER) and class_at(x, y + 1, z) == AIR
    and (HEADROOM == 2 or is_clear(x, z, y + 2, y + HEADROOM - 1))
end

---The spot in the next column that a mob can walk to, and back from.
---@param x integer
---@param y integer
---@param z integer
---@param to_x integer
---@param to_z integer
---@return integer? height
function walkable.step(x, y, z, to_x, to_z)
  if is_spot(to_x, y, to_z) then return y end
  if is_spot(to_x, y + 1, to_z) and class_at(x, y + HEADROOM, z) == AIR then return y + 1 end
  if is_spot(to_x, y - 1, to_z) and class_at(to_x, y + HEADROOM - 1, to_z) == AIR then
    return y - 1
  end
end

---The spot in the next column from which a mob can jump down to this one.
---@param x integer
---@param y integer
---@param z integer
---@param from_x integer
---@param from_z integer
---@return integer? height
function walkable.ledge(x, y, z, from_x, from_z)
  for top = y + 2, y + MAX_DROP do
    if is_spot(from_x, top, from_z) and is_clear(x, z, y + HEADROOM, top + HEADROOM - 1) then
      return top
    end
  end
end

---The spot on which something is, or is about to land.
---@param x integer
---@param y integer
---@param z integer
---@return integer? height
function walkable.under(x, y, z)
  -- Feet can be inside the node that bears them, and a goal is often given so.
  if class_at(x, y, z) == SOLID then return is_spot(x, y + 1, z) and y + 1 or nil end
  for height = y, y - MAX_DROP - 1, -1 do
    if class_at(x, height - 1, z) == SOLID then return is_spot(x, height, z) and height or nil end
  end
end

---@param x number
---@param y number The height of the soles.
---@param z number
---@return integer x
---@return integer y
---@return integer z
function walkable.node_of(x, y, z)
  return math.floor(x + 0.5), math.ceil(y + 0.49 - nodes.THIN), math.floor(z + 0.5)
end

return walkable
