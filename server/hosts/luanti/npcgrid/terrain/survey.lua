-- Flattens the voxel world into npcgrid's layers.
--
-- From each mob, player and goal, a flood spreads over the spots that can be walked to. It takes
-- one spot in each column, and what it covers is a floor. So roofs, treetops and caves do not count
-- until someone is on them. Floors that lie over or beside each other get different layers.
--
-- A layer is flat, and has no walls between its cells. Where two of a floor's cells meet at a
-- cliff, the upper one is blocked.

local import = ...
local config, walkable, task = import("config"), import("terrain/walkable"), import("terrain/task")

local band, shift, SIDE_X, SIDE_Z = bit.band, bit.arshift, walkable.SIDE_X, walkable.SIDE_Z

-- How far from a mob the way to its goal is surveyed, in nodes.
local MAX_GOAL_DISTANCE = 512

---@class Patch The part of a floor in one column of mapblocks.
---@field x integer Of its first node.
---@field z integer
---@field heights (integer|false)[] By cell.
---@field is_open boolean[] By cell.
---@field layer integer

---@class Survey
---@field patches table<integer, Patch[]> By column.
---@field anchor_distance table<integer, integer> In mapblocks, for each column in range.

---@class Anchor A node round which the ground is needed.
---@field x integer
---@field y integer
---@field z integer
---@field towards? Position The ground on the way there is needed too.

local survey = {}

---@param x integer
---@param z integer
---@return integer column Of mapblocks.
---@return integer cell Within it.
local function address(x, z)
  return shift(x, 4) * 8192 + shift(z, 4), 1 + band(x, 15) + band(z, 15) * 16
end
survey.address = address

---@param result Survey
---@param x integer
---@param y integer
---@param z integer
---@return Patch? # The one that has this spot.
---@return integer? cell
local function find(result, x, y, z)
  local column, cell = address(x, z)
  local stack = result.patches[column]
  for index = 1, stack and #stack or 0 do
    if stack[index].heights[cell] == y then return stack[index], cell end
  end
end
survey.find = find

---@param anchors Anchor[]
---@return table<integer, integer> anchor_distance
local function mark_range(anchors)
  local anchor_distance, range = {}, config.range

  ---@param x integer
  ---@param z integer
  local function mark(x, z)
    if anchor_distance[address(x, z)] == 0 then return end
    for across = -range, range do
      for along = -range, range do
        local column = address(x + 16 * across, z + 16 * along)
        local distance = math.max(math.abs(across), math.abs(along))
        anchor_distance[column] = math.min(anchor_distance[column] or distance, distance)
      end
    end
    task.spend(range * range)
  end

  for _, anchor in ipairs(anchors) do
    mark(anchor.x, anchor.z)
    local towards = anchor.towards or anchor
    local dx, dz = towards.x - anchor.x, towards.z - anchor.z
    local length = math.sqrt(dx * dx + dz * dz)
    for way = 16, math.min(length, MAX_GOAL_DISTANCE), 16 do
      mark(math.floor(anchor.x + dx * way / length), math.floor(anchor.z + dz * way / length))
    end
    task.spend(1)
  end
  return anchor_distance
end

---@param x integer
---@param z integer
---@return Patch
local function new_patch(x, z)
  local heights, is_open = {}, {}
  for cell = 1, 256 do heights[cell], is_open[cell] = false, false end
  return { x = band(x, -16), z = band(z, -16), heights = heights, is_open = is_open, layer = 0 }
end

---@class Floor
---@field patches table<integer, Patch> By column.
---@field area integer

---Covers all that can be walked to from a spot, and that no other floor has. Level ground is taken
---before any step, so that a stair does not let the storey above steal this one's columns.
---@param result Survey
---@param start Position
---@return Floor
local function flood(result, start)
  local patches, area, anchor_distance = {}, 0, result.anchor_distance
  -- Both hold x, y and z in turn.
  local level, steps = {}, { start.x, start.y, start.z }

  ---@param x integer
  ---@param y integer
  ---@param z integer
  local function claim(x, y, z)
    local column, cell = address(x, z)
    local patch = patches[column]
    if patch and patch.heights[cell] or find(result, x, y, z) then return end
    if not patch then
      patch = new_patch(x, z)
      patches[column] = patch
    end
    patch.heights[cell], patch.is_open[cell], area = y, true, area + 1
    local top = #level
    level[top + 1], level[top + 2], level[top + 3] = x, y, z
  end

  ---@param x integer
  ---@param y integer
  ---@param z integer
  ---@param side integer
  local function spread(x, y, z, side)
    local to_x, to_z = x + SIDE_X[side], z + SIDE_Z[side]
    local column, cell = address(to_x, to_z)
    local taken = patches[column] and patches[column].heights[cell]
    if taken == y or not anchor_distance[column] then return end
    local height = walkable.step(x, y, z, to_x, to_z)
    if taken and taken ~= height then
      if taken < y then column, cell = address(x, z) end
      patches[column].is_open[cell] = false
    elseif height == y then
      claim(to_x, y, to_z)
    elseif height and not taken then
      local top = #steps
      steps[top + 1], steps[top + 2], steps[top + 3] = to_x, height, to_z
    end
  end

  local next_step, next_level = 1, 1
  while steps[next_step] do
    claim(steps[next_step], steps[next_step + 1], steps[next_step + 2])
    next_step = next_step + 3
    while level[next_level] do
      local x, y, z = level[next_level], level[next_level + 1], level[next_level + 2]
      next_level = next_level + 3
      spread(x, y, z, 1)
      spread(x, y, z, 2)
      spread(x, y, z, 3)
      spread(x, y, z, 4)
      task.spend(1)
    end
  end
  return { patches = patches, area = area }
end

---Gives each floor the lowest layer that is free in all its columns. The largest choose first, so
---the floor that most mobs are on keeps its layer from one survey to the next.
---@param floors Floor[]
local function assign_layers(floors)
  table.sort(floors, function(one, other) return one.area > other.area end)
  local used = {} ---@type table<integer, integer[]> The layers in each column.
  for _, floor in ipairs(floors) do
    local is_taken, layer = {}, 0
    for column in pairs(floor.patches) do
      used[column] = used[column] or {}
      for _, other in ipairs(used[column]) do is_taken[other] = true end
    end
    while is_taken[layer] do layer = layer + 1 end
    for column, patch in pairs(floor.patches) do
      patch.layer = layer
      table.insert(used[column], layer)
    end
  end
end

---To be run as a task.
---@param anchors Anchor[] The first has the first claim on a column.
---@return Survey
function survey.run(anchors)
  local result, floors = { patches = {}, anchor_distance = mark_range(anchors) }, {}
  for _, anchor in ipairs(anchors) do
    local x, z = anchor.x, anchor.z
    local y = walkable.under(x, anchor.y, z)
    if y and not find(result, x, y, z) then
      local floor = flood(result, { x = x, y = y, z = z })
      floors[#floors + 1] = floor
      for column, patch in pairs(floor.patches) do
        result.patches[column] = result.patches[column] or {}
        table.insert(result.patches[column], patch)
      end
    end
    task.spend(1)
  end
  assign_layers(floors)
  return result
end

return survey
