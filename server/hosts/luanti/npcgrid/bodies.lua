-- Positions and velocities, and the calls into Luanti that read and set them.
--
-- Those calls cost more than npcgrid's whole tick. So a body that moves as it was told is looked at
-- only now and then, and its position is reckoned in between. Its velocity is left alone until the
-- order differs by enough to matter.

local import = ...
local config = import("config")

local abs = math.abs

-- Nodes from its reckoned position at which a body is off course.
local DRIFT = 0.05
-- Changes of velocity, in nodes a second. A slight one is ignored. A sharp one is set outright,
-- because adding it to a velocity that a collision has changed could send a mob the wrong way.
local SLIGHT, SHARP = 0.15, 1.5
-- Luanti cuts short the motion of a long step, so none can be reckoned.
local LONG_STEP_SECONDS = 0.4
local WORLD_EDGE = 32000

---@class Slots An array for each field, since a step sweeps them all.
local slots = {
  count = 0,
  ids = {}, ---@type integer[] 0 in a free slot.
  x = {}, ---@type number[]
  z = {}, ---@type number[]
  wish_x = {}, ---@type number[] The velocity ordered.
  wish_z = {}, ---@type number[]
}
local x, z, wish_x, wish_z = slots.x, slots.z, slots.wish_x, slots.wish_z
local objects = {} ---@type (ObjectRef|false)[]
local is_steered, is_off_course = {}, {} ---@type boolean[], boolean[]
local held_x, held_z = {}, {} ---@type number[], number[] The velocity last given.
local due = {} ---@type number[] The step of the next look.
local step, was_long = 0, false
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
function bodies.fill(slot, id, object, position)
  slots.count = math.max(slots.count, slot)
  slots.ids[slot], objects[slot], x[slot], z[slot] = id, object, position.x, position.z
  wish_x[slot], wish_z[slot], held_x[slot], held_z[slot] = 0, 0, 0, 0
  is_steered[slot], is_off_course[slot], due[slot] = false, true, 0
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
  held_x[slot], held_z[slot], is_off_course[slot] = velocity_x, velocity_z, false
end

---Takes or gives up control of a body's velocity. One that is given up is stopped.
---@param slot integer
---@param is_on boolean
function bodies.set_steered(slot, is_on)
  if is_steered[slot] == is_on then return end
  if not is_on then set_velocity(slot, 0, 0) end
  is_steered[slot], is_off_course[slot], due[slot] = is_on, true, 0
end

---@param slot integer
function bodies.vacate(slot)
  bodies.set_steered(slot, false)
  slots.ids[slot], objects[slot], due[slot] = 0, false, math.huge
end

---Has a body looked at on the next step.
---@param slot integer
function bodies.watch(slot) due[slot] = 0 end

---Stops every steered body.
function bodies.halt()
  for slot = 1, slots.count do
    wish_x[slot], wish_z[slot] = 0, 0
    if is_steered[slot] then set_velocity(slot, 0, 0) end
  end
end

---Reads the positions that are due.
---@param on_seen fun(slot: integer, position: Position, is_astray: boolean)
---@param on_gone fun(slot: integer)
function bodies.look(on_seen, on_gone)
  step = step + 1
  local count, horizon, interval = 0, was_long and step + config.look_interval or step,
    config.look_interval
  for slot = 1, slots.count do
    if due[slot] <= horizon then count, picked[count + 1] = count + 1, slot end
  end
  local positions = {}
  for index = 1, count do positions[index] = objects[picked[index]]:get_pos() or false end

  for index = 1, count do
    local slot, position = picked[index], positions[index]
    if position and bodies.is_in_world(position) then
      local is_astray = abs(position.x - x[slot]) + abs(position.z - z[slot]) > DRIFT
      x[slot], z[slot] = position.x, position.z
      is_off_course[slot] = is_off_course[slot] or is_astray
      -- Slots take turns, so that every step has as many looks.
      due[slot] = is_astray and step + 1 or step + interval - (step + slot) % interval
      on_seen(slot, position, is_astray and is_steered[slot])
    else
      on_gone(slot)
    end
  end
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
      if square > SHARP * SHARP or is_stopping or is_off_course[slot] then
        sets, picked[sets + 1] = sets + 1, slot
      elseif square > SLIGHT * SLIGHT then
        nudges, other_picked[nudges + 1] = nudges + 1, slot
      end
    end
  end
  for index = 1, sets do
    local slot = picked[index]
    set_velocity(slot, wish_x[slot], wish_z[slot])
  end
  for index = 1, nudges do
    local slot = other_picked[index]
    change.x, change.z = wish_x[slot] - held_x[slot], wish_z[slot] - held_z[slot]
    held_x[slot], held_z[slot] = wish_x[slot], wish_z[slot]
    objects[slot]:add_velocity(change)
  end
  for slot = 1, slots.count do
    x[slot], z[slot] = x[slot] + held_x[slot] * dt, z[slot] + held_z[slot] * dt
  end
  was_long = dt > LONG_STEP_SECONDS
end

return bodies
