-- Positions and velocities, and the calls into Luanti that read and set them.
--
-- Those calls cost more than npcgrid's whole tick. So a body that moves as it was told is looked at
-- only now and then, and its position is reckoned in between. Its velocity is left alone until the
-- order differs by enough to matter.

local import = ...
local config = import("config")

local abs = math.abs

-- Nodes from its reckoned position at which a body has drifted.
local DRIFT = 0.05
-- Changes of velocity, in nodes a second. A slight one is ignored. A sharp one is set outright,
-- because adding it to a velocity that a collision has changed could send a mob the wrong way.
local SLIGHT, SHARP = 0.15, 1.5
-- Luanti moves a physical body for at most this long in one step.
local major, minor = minetest.get_version().string:match("^(%d+)%.(%d+)")
local STEP_LIMIT_SECONDS = major == "5" and tonumber(minor) < 9 and 0.5 or 2.5
-- After a step this long, every body is looked at.
local LONG_STEP_SECONDS = 0.5
-- Luanti climbs a step only if a body has room where its whole stride would end. So on a slope and
-- a lagging server, one that has been stopped gets on only with a few strides as short as this.
local SHORT_STRIDE, SHORT_STRIDES = 0.5, 4
local WORLD_EDGE = 32000

---@class Slots An array for each field, since a step sweeps them all.
local slots = {
  count = 0,
  ids = {}, ---@type integer[] 0 in a free slot.
  x = {}, ---@type number[]
  y = {}, ---@type number[] The height of its soles.
  z = {}, ---@type number[]
  wish_x = {}, ---@type number[] The velocity ordered.
  wish_z = {}, ---@type number[]
  rise = {}, ---@type number[] How fast that takes it up along the floor.
  is_stuck = {}, ---@type boolean[] Whether the order says that the goal is unreachable.
}
local x, y, z, wish_x, wish_z = slots.x, slots.y, slots.z, slots.wish_x, slots.wish_z
local rise, is_stuck = slots.rise, slots.is_stuck
local soles = {} ---@type number[] Their height above its position.
local objects = {} ---@type (ObjectRef|false)[]
local is_steered, is_pinned = {}, {} ---@type boolean[], boolean[]
local careful_steps = {} ---@type integer[] For how many more steps its velocity is set outright.
local held_x, held_z = {}, {} ---@type number[], number[] The velocity last given.
local due = {} ---@type number[] The step of the next look, or 0 if one has been asked for.
local step, last_time = 0, 0
-- Slots are picked out in one loop and handled in another. LuaJIT compiles a loop that calls into
-- Luanti far less well.
local picked, other_picked, change = {}, {}, { x = 0, y = 0, z = 0 }

local bodies = { slots = slots }

---@param position? Position
---@return boolean
function bodies.is_in_world(position)
  return position ~= nil and abs(position.x) < WORLD_EDGE and abs(position.y) < WORLD_EDGE
    and abs(position.z) < WORLD_EDGE
end

---@param slot integer At most one past the last.
---@param id integer
---@param object ObjectRef
---@param position Position
---@param sole number
function bodies.fill(slot, id, object, position, sole)
  slots.count = math.max(slots.count, slot)
  slots.ids[slot], objects[slot], soles[slot], rise[slot] = id, object, sole, 0
  is_stuck[slot], is_pinned[slot] = false, false
  x[slot], y[slot], z[slot] = position.x, position.y + sole, position.z
  wish_x[slot], wish_z[slot], held_x[slot], held_z[slot] = 0, 0, 0, 0
  is_steered[slot], careful_steps[slot], due[slot] = false, 0, 0
end

---Sets a velocity outright, and keeps its vertical part.
---@param slot integer
---@param velocity_x number
---@param velocity_z number
local function set_velocity(slot, velocity_x, velocity_z)
  local velocity = objects[slot]:get_velocity()
  if velocity then
    velocity.x, velocity.z = velocity_x, velocity_z
    objects[slot]:set_velocity(velocity)
  end
  held_x[slot], held_z[slot] = velocity_x, velocity_z
end

---Takes or gives up control of a body's velocity. One that is given up is stopped.
---@param slot integer
---@param is_on boolean
function bodies.set_steered(slot, is_on)
  if is_steered[slot] == is_on then return end
  if not is_on then set_velocity(slot, 0, 0) end
  is_steered[slot], careful_steps[slot], due[slot] = is_on, 1, 0
end

---@param slot integer
function bodies.free(slot)
  bodies.set_steered(slot, false)
  slots.ids[slot], objects[slot], due[slot] = 0, false, math.huge
end

---Has a body looked at and reported on the next step.
---@param slot integer
function bodies.watch(slot) due[slot] = 0 end

---Stops every steered body.
function bodies.halt()
  for slot = 1, slots.count do
    wish_x[slot], wish_z[slot] = 0, 0
    if is_steered[slot] then set_velocity(slot, 0, 0) end
  end
end

---@param slot integer
---@param position Position
local function mark_drifted(slot, position)
  local from_x, from_z = x[slot] - held_x[slot] * last_time, z[slot] - held_z[slot] * last_time
  is_pinned[slot] = abs(position.x - from_x) + abs(position.z - from_z) < DRIFT
  careful_steps[slot] = SHORT_STRIDES
end

---Reads the positions that are due. A body that walks on as ordered has not changed.
---@param on_change fun(slot: integer, has_drifted: boolean)
---@param on_gone fun(slot: integer)
function bodies.poll(on_change, on_gone)
  step = step + 1
  local interval, count = config.look_interval, 0
  local horizon = last_time >= LONG_STEP_SECONDS and step + interval or step
  for slot = 1, slots.count do
    if due[slot] <= horizon then count, picked[count + 1] = count + 1, slot end
  end
  local positions = {}
  for index = 1, count do positions[index] = objects[picked[index]]:get_pos() or false end

  for index = 1, count do
    local slot, position = picked[index], positions[index]
    if position and bodies.is_in_world(position) then
      local has_drifted = abs(position.x - x[slot]) + abs(position.z - z[slot]) > DRIFT
      local has_changed = has_drifted or is_stuck[slot] or due[slot] == 0
      if has_drifted then mark_drifted(slot, position) end
      x[slot], y[slot], z[slot] = position.x, position.y + soles[slot], position.z
      -- Slots take turns, so that every step has as many looks.
      due[slot] = has_drifted and step + 1 or step + interval - (step + slot) % interval
      if has_changed then on_change(slot, has_drifted and is_steered[slot]) end
    else
      on_gone(slot)
    end
  end
end

---The order's velocity, or a more careful one for a body that has just drifted.
---@param slot integer
---@param dt number
---@return number velocity_x
---@return number velocity_z
local function limit_velocity(slot, dt)
  local velocity_x, velocity_z = wish_x[slot], wish_z[slot]
  if careful_steps[slot] == 0 then return velocity_x, velocity_z end
  -- The inner corner of a slope is two steps high, and can be climbed only by one of its sides.
  if is_pinned[slot] and step % 2 == 0 then velocity_x = 0 end
  if is_pinned[slot] and step % 2 == 1 then velocity_z = 0 end
  careful_steps[slot], is_pinned[slot] = careful_steps[slot] - 1, false
  local stride = math.sqrt(velocity_x * velocity_x + velocity_z * velocity_z) * dt
  local scale = stride > SHORT_STRIDE and SHORT_STRIDE / stride or 1
  return velocity_x * scale, velocity_z * scale
end

---Applies the orders. Luanti moves its entities after the globalsteps, by this same `dt`.
---@param dt number
function bodies.steer(dt)
  local sets, nudges = 0, 0
  for slot = 1, slots.count do
    if is_steered[slot] then
      local dx, dz = wish_x[slot] - held_x[slot], wish_z[slot] - held_z[slot]
      local square = dx * dx + dz * dz
      local is_stopping = wish_x[slot] == 0 and wish_z[slot] == 0 and square > 0
      if square > SHARP * SHARP or is_stopping or careful_steps[slot] > 0 then
        sets, picked[sets + 1] = sets + 1, slot
      elseif square > SLIGHT * SLIGHT then
        nudges, other_picked[nudges + 1] = nudges + 1, slot
      end
    end
  end
  for index = 1, sets do
    set_velocity(picked[index], limit_velocity(picked[index], dt))
  end
  for index = 1, nudges do
    local slot = other_picked[index]
    change.x, change.z = wish_x[slot] - held_x[slot], wish_z[slot] - held_z[slot]
    held_x[slot], held_z[slot] = wish_x[slot], wish_z[slot]
    objects[slot]:add_velocity(change)
  end
  local time = math.min(dt, STEP_LIMIT_SECONDS)
  for slot = 1, slots.count do
    x[slot], z[slot] = x[slot] + held_x[slot] * time, z[slot] + held_z[slot] * time
    if is_steered[slot] then y[slot] = y[slot] + rise[slot] * time end
  end
  last_time = time
end

return bodies
