-- The survey in force: when to make a new one, telling npcgrid of it, and who is on which layer.

local import = ...
local config, log, native = import("config"), import("log"), import("native")
local blocks, walkable = import("terrain/blocks"), import("terrain/walkable")
local nodes, survey = import("terrain/nodes"), import("terrain/survey")
local task = import("terrain/task")

local COOLDOWN_SECONDS = 0.25
-- Ground that everyone has left is forgotten within this time.
local LIFE_SECONDS = 60

local ground = { surveys = 0 }
local current ---@type Survey
local under_way ---@type thread?
local is_wanted, age, layer_count

---Forgets the survey, for a new server that knows no terrain.
function ground.reset()
  current, under_way = { patches = {}, anchor_distance = {} }, nil
  is_wanted, age, layer_count = true, COOLDOWN_SECONDS, 0
end
ground.reset()

---@param result Survey
---@param column integer
---@param layer integer
---@return Patch?
local function patch_on(result, column, layer)
  for _, patch in ipairs(result.patches[column] or {}) do
    if patch.layer == layer then return patch end
  end
end

---@param one Patch
---@param other? Patch
---@return boolean
local function is_alike(one, other)
  if not other then return false end
  for cell = 1, 256 do
    if one.is_open[cell] ~= other.is_open[cell] then return false end
  end
  return true
end

---@param layer integer
local function open_layers_up_to(layer)
  while layer_count <= layer do
    native.server.clear_layer(layer_count)
    layer_count = layer_count + 1
  end
end

---Sends only what differs, since an edit makes npcgrid check the routes near it.
---@param result Survey
local function publish(result)
  for column, stack in pairs(current.patches) do
    for _, patch in ipairs(stack) do
      if not patch_on(result, column, patch.layer) then
        native.server.paste(patch.layer, patch.x, patch.z, nil)
      end
    end
  end
  for column, stack in pairs(result.patches) do
    for _, patch in ipairs(stack) do
      if not is_alike(patch, patch_on(current, column, patch.layer)) then
        open_layers_up_to(patch.layer)
        native.server.paste(patch.layer, patch.x, patch.z, patch.is_open)
      end
    end
  end
  current = result
end

---@param dt number
---@param list_anchors fun(): Anchor[]
---@return boolean # Whether a new survey has come into force.
function ground.step(dt, list_anchors)
  open_layers_up_to(0)
  is_wanted, age = blocks.refresh(dt) or is_wanted, age + dt
  if not under_way and age >= (is_wanted and COOLDOWN_SECONDS or LIFE_SECONDS) then
    local anchors = list_anchors()
    under_way, is_wanted = coroutine.create(function() return survey.run(anchors) end), false
  end
  local result = under_way and task.resume(under_way, config.survey_budget)
  if not result then return false end
  publish(result)
  blocks.sweep()
  under_way, age, ground.surveys = nil, 0, ground.surveys + 1
  return true
end

---Asks for a survey, unless one is under way: everyone is located again when that is done.
local function miss()
  is_wanted = is_wanted or not under_way
end

---@param x integer
---@param z integer
---@return boolean
function ground.covers(x, z)
  return current.anchor_distance[survey.address(x, z)] ~= nil
end

---Finds the floor under a node, and sees to it that a survey comes if one is needed.
---@param x integer
---@param y integer
---@param z integer
---@return integer? layer
---@return integer? height Of the spot, even if that has yet to be surveyed.
function ground.locate(x, y, z)
  local anchor_distance = current.anchor_distance[survey.address(x, z)]
  if not anchor_distance or 2 * anchor_distance > config.range then miss() end
  if not anchor_distance then return end
  local patch = survey.find(current, x, y, z)
  if patch then return patch.layer, y end

  local height = walkable.under(x, y, z)
  patch = height and survey.find(current, x, height, z)
  if patch then return patch.layer, height end
  if height then
    miss()
  elseif blocks.class_at(x, y, z) == nodes.UNLOADED then
    blocks.suspect(x, y, z)
  end
  return nil, height
end

---@param layer integer
---@param x integer
---@param y integer
---@param z integer
---@return boolean # Whether npcgrid can steer a mob of that layer across the spot.
function ground.is_open(layer, x, y, z)
  local patch, cell = survey.find(current, x, y, z)
  return patch ~= nil and patch.layer == layer and patch.is_open[cell]
end

local touch = log.guarded("a change of a node", blocks.touch)
-- A true result from `on_placenode` would keep the item in the player's hand, and these give none.
minetest.register_on_placenode(touch)
minetest.register_on_dignode(touch)
minetest.register_on_generated(log.guarded("new land", blocks.touch_area))
minetest.register_on_liquid_transformed(log.guarded("flowing liquid", function(positions)
  for _, position in ipairs(positions) do blocks.touch(position) end
end))

return ground
