-- Ways through the voxels themselves, for what a flat layer cannot hold: stairs between floors,
-- narrow bridges and drops. One search from a goal serves every mob that is bound for it.

local import = ...
local config, footing = import("config"), import("terrain/footing")
local ground, task = import("terrain/ground"), import("terrain/task")

local MAX_SPOTS, MAX_WAYS = 16384, 32
local WORK_PER_SPOT = 4
-- The least time between two searches for one goal, and how long one that nobody asks for is kept.
local REST_SECONDS, IDLE_SECONDS = 1, 3

---@class Way
---@field goal number The spot last asked for.
---@field asked number When that was.
---@field onward? table<number, number> From each spot to the next. The last leads to itself.
---@field made? { goal: number, survey: integer, time: number }

local ways = {}
local known, count = {}, 0 ---@type table<any, Way>, integer
local under_way ---@type thread?
local now = 0

---@param x integer
---@param y integer
---@param z integer
---@return number spot
function ways.pack(x, y, z)
  return ((x + 32768) * 65536 + y + 32768) * 65536 + z + 32768
end

---@param spot number
---@return integer x
---@return integer y
---@return integer z
function ways.unpack(spot)
  return math.floor(spot / 2 ^ 32) - 32768, math.floor(spot / 65536) % 65536 - 32768,
    spot % 65536 - 32768
end

---Searches breadth first, backwards from the goal.
---@param goal number
---@return table<number, number> onward
local function search(goal)
  local onward, queue, head = { [goal] = goal }, { goal }, 1

  ---@param x integer
  ---@param y? integer
  ---@param z integer
  local function reach(x, y, z)
    local spot = y and ways.pack(x, y, z)
    if spot and not onward[spot] then onward[spot], queue[#queue + 1] = queue[head], spot end
  end

  while queue[head] and #queue < MAX_SPOTS do
    local x, y, z = ways.unpack(queue[head])
    for side = 1, 4 do
      local from_x, from_z = x + footing.SIDE_X[side], z + footing.SIDE_Z[side]
      if ground.covers(from_x, from_z) then
        reach(from_x, footing.step(x, y, z, from_x, from_z), from_z)
        reach(from_x, footing.ledge(x, y, z, from_x, from_z), from_z)
      end
    end
    head = head + 1
    task.spend(WORK_PER_SPOT)
  end
  return onward
end

---Gives the newest way to a goal, which may lead to where that was a moment ago.
---@param key any What the goal is known by while it moves.
---@param goal number
---@return table<number, number>? onward Nil until the first search is done.
function ways.towards(key, goal)
  local way = known[key]
  if not way then
    if count == MAX_WAYS then return nil end
    way, count = {}, count + 1
    known[key] = way
  end
  way.goal, way.asked = goal, now
  return way.onward
end

---Drops the ways that nobody needs.
---@return Way? # The one that has been out of date for longest.
local function most_due()
  local due, oldest = nil, now - REST_SECONDS
  for key, way in pairs(known) do
    local made = way.made or { time = -math.huge }
    if now - way.asked > IDLE_SECONDS then
      known[key], count = nil, count - 1
    elseif made.time < oldest and (made.goal ~= way.goal or made.survey ~= ground.surveys) then
      due, oldest = way, made.time
    end
  end
  return due
end

---@param dt number
function ways.step(dt)
  -- Mobs ask once in several steps, so long steps must not make a way look idle.
  now = now + math.min(dt, 0.2)
  local way = not under_way and most_due()
  local thread = under_way or way and coroutine.create(function()
    way.made = { goal = way.goal, survey = ground.surveys, time = now }
    way.onward = search(way.goal)
    return true
  end)
  under_way = nil
  if thread and not task.resume(thread, config.survey_budget) then under_way = thread end
end

return ways
