-- Paths through the voxels themselves, for what a flat layer cannot hold: stairs between floors,
-- narrow bridges and drops. One search from a goal serves every mob that is bound for it.

local import = ...
local config, walkable = import("config"), import("terrain/walkable")
local ground, task = import("terrain/ground"), import("terrain/task")

local MAX_SPOTS, MAX_PATHS = 16384, 32
local WORK_PER_SPOT = 4
-- The least time between two searches for one goal, and how long one that nobody asks for is kept.
local COOLDOWN_SECONDS, IDLE_SECONDS = 1, 3

---@class Path
---@field goal number The spot last asked for.
---@field asked number When that was.
---@field next_spot? table<number, number> From each spot to the next. The last leads to itself.
---@field made? { goal: number, survey: integer, time: number }

local paths = {}
local known, count = {}, 0 ---@type table<any, Path>, integer
local under_way ---@type thread?
local now = 0

---@param x integer
---@param y integer
---@param z integer
---@return number spot
function paths.pack(x, y, z)
  return ((x + 32768) * 65536 + y + 32768) * 65536 + z + 32768
end

---@param spot number
---@return integer x
---@return integer y
---@return integer z
function paths.unpack(spot)
  return math.floor(spot / 2 ^ 32) - 32768, math.floor(spot / 65536) % 65536 - 32768,
    spot % 65536 - 32768
end

---Searches breadth first, backwards from the goal.
---@param goal number
---@return table<number, number> next_spot
local function search(goal)
  local next_spot, queue, head = { [goal] = goal }, { goal }, 1

  ---@param x integer
  ---@param y? integer
  ---@param z integer
  local function reach(x, y, z)
    local spot = y and paths.pack(x, y, z)
    if spot and not next_spot[spot] then next_spot[spot], queue[#queue + 1] = queue[head], spot end
  end

  while queue[head] and #queue < MAX_SPOTS do
    local x, y, z = paths.unpack(queue[head])
    for side = 1, 4 do
      local from_x, from_z = x + walkable.SIDE_X[side], z + walkable.SIDE_Z[side]
      if ground.covers(from_x, from_z) then
        reach(from_x, walkable.step(x, y, z, from_x, from_z), from_z)
        reach(from_x, walkable.ledge(x, y, z, from_x, from_z), from_z)
      end
    end
    head = head + 1
    task.spend(WORK_PER_SPOT)
  end
  return next_spot
end

---Gives the newest path to a goal, which may lead to where that was a moment ago.
---@param key any What the goal is known by while it moves.
---@param goal number
---@return table<number, number>? next_spot Nil until the first search is done.
function paths.towards(key, goal)
  local path = known[key]
  if not path then
    if count == MAX_PATHS then return nil end
    path, count = {}, count + 1
    known[key] = path
  end
  path.goal, path.asked = goal, now
  return path.next_spot
end

---Drops the paths that nobody needs.
---@return Path? # The one that has been out of date for longest.
local function most_due()
  local due, oldest = nil, now - COOLDOWN_SECONDS
  for key, path in pairs(known) do
    local made = path.made or { time = -math.huge }
    if now - path.asked > IDLE_SECONDS then
      known[key], count = nil, count - 1
    elseif made.time < oldest and (made.goal ~= path.goal or made.survey ~= ground.surveys) then
      due, oldest = path, made.time
    end
  end
  return due
end

---@param dt number
function paths.step(dt)
  -- Mobs ask once in several steps, so long steps must not make a path look idle.
  now = now + math.min(dt, 0.2)
  local path = not under_way and most_due()
  local thread = under_way or path and coroutine.create(function()
    path.made = { goal = path.goal, survey = ground.surveys, time = now }
    path.next_spot = search(path.goal)
    return true
  end)
  under_way = nil
  if thread and not task.resume(thread, config.survey_budget) then under_way = thread end
end

return paths
