-- Goals, and detours to those that npcgrid cannot reach within one layer.
--
-- A detour follows a path through the voxels. npcgrid still steers wherever that is open ground
-- of the mob's layer. The mod itself leads the mob over each crossing in between.

local import = ...
local bodies, members, native = import("bodies"), import("members"), import("native")
local walkable, ground = import("terrain/walkable"), import("terrain/ground")
local paths = import("terrain/paths")

-- The mod takes over this many spots before a crossing, so that a mob does not brake for it.
local APPROACH = 2
-- The widest body that fits a path, which is one node wide.
local MAX_RADIUS = 0.5

---@class Goal A member to go for, or else a heading or a point.
---@field target? Member
---@field is_heading? boolean
---@field x? number
---@field y? number
---@field z? number

---@class Detour
---@field state "searching"|"unreachable"|"approaching"|"crossing"|"arrived"
---@field exit? number The last open spot before the crossing.

local goals = {}
local led = {} ---@type table<Member, number> The spot that each crossing mob makes for.
local held = {} ---@type table<Member, true> Mobs that must stand still.

---@param one? Goal
---@param other? Goal
---@return boolean
local function is_same(one, other)
  if not (one and other) then return one == other end
  return one.target == other.target and one.is_heading == other.is_heading
    and one.x == other.x and one.y == other.y and one.z == other.z
end

---@param member Member
---@param detour? Detour
local function set_detour(member, detour)
  local aim = member.goal
  if detour and detour.exit then
    local x, y, z = paths.unpack(detour.exit)
    aim = { x = x, y = y, z = z }
  end
  member.detour, led[member] = detour, nil
  bodies.set_tracked(member.slot, detour ~= nil)
  if not is_same(aim, member.aim) then members.set(member, "aim", aim) end
end

---Setting the same goal again costs nothing.
---@param member Member
---@param goal? Goal
function goals.set(member, goal)
  if is_same(goal, member.goal) then return end
  member.goal = goal
  set_detour(member, nil)
  bodies.watch(member.slot)
end

---@param goal? Goal
---@return integer? x
---@return integer? y
---@return integer? z
function goals.node_of(goal)
  if not goal or goal.is_heading then return end
  if goal.target then
    if goal.target.is_gone then return end
    return members.node_of(goal.target)
  end
  -- A point is a place in a node, and not the height of anything's soles.
  return walkable.node_of(goal.x, goal.y - 0.5, goal.z)
end

---Follows a path for as long as it is open ground of one layer.
---@param next_spot table<number, number>
---@param spot number
---@param layer integer
---@return number? exit The last open spot, or nil if the path is open to its end.
---@return integer length
local function open_stretch(next_spot, spot, layer)
  local exit, length = spot, 0
  while ground.is_open(layer, paths.unpack(spot)) do
    if next_spot[spot] == spot then return nil, length end
    exit, spot, length = spot, next_spot[spot], length + 1
  end
  return exit, length
end

---@param member Member
---@param height integer Of its spot.
---@param next_spot? table<number, number>
local function follow(member, height, next_spot)
  local x, y, z = members.node_of(member)
  local spot = paths.pack(x, height, z)
  local ahead = next_spot and next_spot[spot]
  if not ahead then
    return set_detour(member, { state = next_spot and "unreachable" or "searching" })
  end
  local _, ahead_height = paths.unpack(ahead)
  -- A mob that still hangs on an edge above its spot must get down before it goes on.
  if led[member] and y > height and y > ahead_height then
    led[member] = spot
    return
  end

  local exit, length = open_stretch(next_spot, spot, member.layer)
  if not exit then return set_detour(member, nil) end
  if length > APPROACH then return set_detour(member, { state = "approaching", exit = exit }) end
  local has_arrived = next_spot[ahead] == ahead
  set_detour(member, { state = has_arrived and "arrived" or "crossing" })
  led[member] = has_arrived and spot or ahead
end

---Starts, steers or ends a detour.
---@param member Member
---@param height? integer Of its spot, if it has one.
---@param is_on_open_ground boolean
local function review_detour(member, height, is_on_open_ground)
  local goal = member.goal
  if not goal or goal.is_heading then return end
  if goal.target and goal.target.is_gone then return goals.set(member, nil) end

  local x, y, z = goals.node_of(goal)
  local layer, goal_height = ground.locate(x, y, z)
  local state, is_in_binding = native.tick.state(member.id)
  local is_needed = layer ~= member.layer or state == "unreachable" or member.detour
    or not is_on_open_ground
  if not is_needed then return end
  if not (layer and height) or state == "returning" or is_in_binding then
    set_detour(member, nil)
  elseif member.kind.radius > MAX_RADIUS then
    set_detour(member, layer ~= member.layer and { state = "unreachable" } or nil)
  else
    local spot = paths.pack(x, goal_height, z)
    follow(member, height, paths.towards(goal.target or spot, spot))
  end
end

---Finds a member's layer, and how a mob is to get to its goal from there.
---@param member Member
function goals.review(member)
  local x, y, z = members.node_of(member)
  local layer, height = ground.locate(x, y, z)
  -- Whatever swims, flies or falls stays on the layer that it left.
  if layer and layer ~= member.layer then members.set(member, "layer", layer) end
  -- From an edge above its spot it may yet walk on, on the level, to another floor.
  if height and y > height then bodies.watch(member.slot) end
  if not member.kind.is_mob then return end

  local is_on_open_ground = layer ~= nil and ground.is_open(layer, x, height, z)
  review_detour(member, height, is_on_open_ground)
  -- To npcgrid, a mob on a roof that is yet to be surveyed, or halfway up a narrow stair, is inside
  -- a wall. It would be sent out by the shortest way, which is over the edge.
  local is_stranded = height and not is_on_open_ground and (not layer or member.detour)
  held[member] = is_stranded and not led[member] or nil
end

---Replaces the orders of the mobs that are on a crossing, or must wait.
---@param dt number
function goals.lead(dt)
  local slots = bodies.slots
  for member in pairs(held) do
    if member.is_gone then
      held[member] = nil
    else
      slots.wish_x[member.slot], slots.wish_z[member.slot] = 0, 0
    end
  end
  for member, spot in pairs(led) do
    if member.is_gone then
      led[member] = nil
    else
      local slot, x, _, z = member.slot, paths.unpack(spot)
      local dx, dz = x - slots.x[slot], z - slots.z[slot]
      local distance = math.sqrt(dx * dx + dz * dz)
      local scale = distance > 0.05 and math.min(member.kind.speed / distance, 1 / dt) or 0
      slots.wish_x[slot], slots.wish_z[slot] = dx * scale, dz * scale
      bodies.watch(slot)
    end
  end
end

local DETOUR_STATES = {
  searching = "moving", approaching = "moving", crossing = "moving",
  unreachable = "unreachable", arrived = "arrived",
}

---Corrects npcgrid's order, which knows only the present stretch of a detour.
---@param member Member
---@param order table
function goals.amend(member, order)
  local detour = member.detour
  if not detour then return end
  local target = member.goal.target
  order.state = DETOUR_STATES[detour.state]
  order.target = target and not target.is_gone and target.object or nil
  if led[member] then order.source = "local" end
end

return goals
