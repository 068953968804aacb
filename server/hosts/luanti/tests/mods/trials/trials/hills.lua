-- Land from Luanti's generator, with Luanti's pathfinder as the judge of what can be reached.

local kit = ...

minetest.register_alias("mapgen_stone", "stage:stone")
minetest.register_alias("mapgen_water_source", "stage:water")
minetest.register_alias("mapgen_river_water_source", "stage:water")

local LOW, HIGH = vector.new(-32, -16, -32), vector.new(47, 47, 47)
local TRIPS, MARGIN = 24, 12
-- When steps are very long, two mobs that meet on a ledge may never pass each other.
local JAMMED = 2

---@param position Position
---@param rise integer
---@return string
local function node_at(position, rise)
  return minetest.get_node(vector.offset(position, 0, rise, 0)).name
end

---@param random table
---@return Position # Under the open sky.
local function spot(random)
  local least, most = LOW.x + MARGIN, HIGH.x - MARGIN
  local position = vector.new(random:next(least, most), HIGH.y, random:next(least, most))
  while node_at(position, -1) == "air" do position.y = position.y - 1 end
  return position
end

---@param from Position
---@param to Position
---@return boolean # Whether Luanti finds a path that is dry and has headroom.
local function is_walkable(from, to)
  local path = minetest.find_path(from, to, 8, 1, 3, "A*_noprefetch")
  for _, position in ipairs(path or {}) do
    for rise = 0, 2 do
      if node_at(position, rise) ~= "air" then return false end
    end
  end
  return path ~= nil
end

return function()
  stage.emerge(LOW, HIGH)
  for y = LOW.y, HIGH.y, 16 do stage.hold({ LOW.x, LOW.z, HIGH.x, HIGH.z }, true, y) end

  local random, mobs, goals, climb = PcgRandom(1), {}, {}, 0
  stage.await("enough trips", function()
    local from, to = spot(random), spot(random)
    if vector.distance(from, to) > 25 and is_walkable(from, to) then
      local mob = stage.spawn("runner", from.x, from.z, from.y)
      mobs[#mobs + 1], goals[mob], climb = mob, to, math.max(climb, math.abs(to.y - from.y))
      kit.send({ mob }, to)
    end
    return #mobs == TRIPS
  end)
  assert(climb >= 8, "the land is too flat to test anything")
  local arrivals = 0
  stage.await("the mobs to cross the hills", function()
    for mob, goal in pairs(goals) do
      if kit.order(mob).state == "arrived" and vector.distance(mob:get_pos(), goal) < 2.5 then
        goals[mob], arrivals = nil, arrivals + 1
        mob:remove()
      end
    end
    return arrivals >= TRIPS - JAMMED
  end)
end
