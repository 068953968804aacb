-- A copy of the mapblocks in use, at a byte for each node, and the rounds that keep it true.

local import = ...
local config, nodes, task = import("config"), import("terrain/nodes"), import("terrain/task")

local band, shift, byte = bit.band, bit.arshift, string.byte

local VOLUME = 16 * 16 * 16
local UNLOADED = string.char(nodes.UNLOADED):rep(VOLUME)
local READ_WORK = 300
local VOXELMANIP_KILOBYTES = 20
-- Seeing that a block is still not loaded is this much of a reading.
local UNLOADED_COST = 0.05
local MAX_TOUCHED_PER_STEP = 16

---@class Block
---@field origin Position
---@field classes string
---@field used integer The era in which it was last needed.

local blocks = {}
local cache = {} ---@type table<number, Block>
local touched, suspects = {}, {} ---@type table<Block, true>, table<Block, true>
local round = {} ---@type Block[] Those that are yet to be read again.
local era, credit, buffer = 0, 0, {}

---@param x integer
---@param y integer
---@param z integer
---@return number
local function key_of(x, y, z)
  return (shift(x, 4) * 8192 + shift(z, 4)) * 8192 + shift(y, 4)
end

---@param origin Position
---@return string
local function read(origin)
  -- A VoxelManip would load the block from disk.
  if not minetest.get_node_or_nil(origin) then return UNLOADED end
  local data, class_of = minetest.get_voxel_manip(origin, origin):get_data(buffer), nodes.class_of
  for index = 1, VOLUME do data[index] = class_of[data[index]] end
  -- The collector cannot see the memory behind a VoxelManip, and would let thousands pile up.
  collectgarbage("step", VOXELMANIP_KILOBYTES)
  task.charge(READ_WORK)
  return string.char(unpack(data, 1, VOLUME))
end

---@param x integer
---@param y integer
---@param z integer
---@return integer # One of the classes in `nodes`.
function blocks.class_at(x, y, z)
  local key = key_of(x, y, z)
  local block = cache[key]
  if not block then
    local origin = { x = band(x, -16), y = band(y, -16), z = band(z, -16) }
    block = { origin = origin, classes = read(origin), used = era }
    cache[key] = block
  end
  block.used = era
  return byte(block.classes, 1 + band(x, 15) + band(y, 15) * 16 + band(z, 15) * 256)
end

---Has a block read again at once.
---@param position Position Of a node.
function blocks.touch(position)
  local block = cache[key_of(position.x, position.y, position.z)]
  if block then touched[block] = true end
end

---@param low Position
---@param high Position
function blocks.touch_area(low, high)
  for _, block in pairs(cache) do
    local at = block.origin
    if at.x <= high.x and at.y <= high.y and at.z <= high.z
      and at.x + 16 > low.x and at.y + 16 > low.y and at.z + 16 > low.z then
      touched[block] = true
    end
  end
end

---Has a block read again ahead of its turn.
---@param x integer
---@param y integer
---@param z integer
function blocks.suspect(x, y, z)
  local block = cache[key_of(x, y, z)]
  if block then suspects[block] = true end
end

---Reads the blocks that are due.
---@param dt number
---@return boolean has_changed
function blocks.refresh(dt)
  local has_changed = false

  ---@param block Block
  ---@return number cost
  local function reread(block)
    local classes = read(block.origin)
    has_changed = has_changed or classes ~= block.classes
    block.classes, touched[block], suspects[block] = classes, nil, nil
    return classes == UNLOADED and UNLOADED_COST or 1
  end

  for _ = 1, MAX_TOUCHED_PER_STEP do
    local block = next(touched)
    if block then reread(block) end
  end
  if next(suspects) then reread((next(suspects))) end

  if #round == 0 then
    for _, block in pairs(cache) do round[#round + 1] = block end
  end
  -- A step that is already long does not make up for lost time.
  credit = math.min(credit, 0) + config.rescan_rate * math.min(dt, 0.2)
  while credit > 0 and #round > 0 do credit = credit - reread(table.remove(round)) end
  return has_changed
end

---Forgets the blocks that nothing has needed since the last call.
function blocks.sweep()
  for key, block in pairs(cache) do
    if block.used < era then cache[key] = nil end
  end
  era = era + 1
end

return blocks
