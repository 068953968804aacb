-- Three ways to steer the same mobs in Lua alone. Each sums the pull of a mob's goal and the push
-- of every other mob in sight, on every step. None looks at walls or keeps bodies apart.

local scene = ...
local sqrt, floor, max, min = math.sqrt, math.floor, math.max, math.min
local SPEED, SIGHT, PULL, PUSH = scene.SPEED, scene.sight, scene.PULL, scene.PUSH
local SOFTENING = 0.25 ^ 2

local rivals = {}

---@param to_x number The way to the goal.
---@param to_z number
---@param field_x number
---@param field_z number
---@return number velocity_x
---@return number velocity_z
local function velocity_of(to_x, to_z, field_x, field_z)
  local distance = sqrt(to_x * to_x + to_z * to_z) + 1e-9
  local pull = PULL / (min(distance, SIGHT) * distance)
  local x, z = field_x + pull * to_x, field_z + pull * to_z
  local scale = SPEED / (sqrt(x * x + z * z) + 1e-9)
  return x * scale, z * scale
end

---What mob mods usually do: each mob asks Luanti for the objects round it.
---@param mobs ObjectRef[]
---@param goals Position[]
---@return fun(dt: number) step
function rivals.radius(mobs, goals)
  return function()
    for index, mob in ipairs(mobs) do
      local here, field_x, field_z = mob:get_pos(), 0, 0
      for _, other in ipairs(minetest.get_objects_inside_radius(here, SIGHT)) do
        local there = other:get_pos()
        local dx, dz = there.x - here.x, there.z - here.z
        local square = dx * dx + dz * dz + SOFTENING
        local weight = PUSH / (square * sqrt(square))
        field_x, field_z = field_x + weight * dx, field_z + weight * dz
      end
      local goal, velocity = goals[index], mob:get_velocity()
      velocity.x, velocity.z = velocity_of(goal.x - here.x, goal.z - here.z, field_x, field_z)
      mob:set_velocity(velocity)
    end
  end
end

---The textbook grid: a list of mobs for each cell as wide as their sight, made afresh on each step.
---@param mobs ObjectRef[]
---@param goals Position[]
---@return fun(dt: number) step
function rivals.buckets(mobs, goals)
  local x, z, NOBODY = {}, {}, {}

  ---@param index integer
  ---@param bucket integer[]
  ---@return number field_x
  ---@return number field_z
  local function sum(index, bucket)
    local field_x, field_z = 0, 0
    for at = 1, #bucket do
      local dx, dz = x[bucket[at]] - x[index], z[bucket[at]] - z[index]
      local square = dx * dx + dz * dz + SOFTENING
      if square < SIGHT * SIGHT then
        local weight = PUSH / (square * sqrt(square))
        field_x, field_z = field_x + weight * dx, field_z + weight * dz
      end
    end
    return field_x, field_z
  end

  return function()
    local buckets, cells = {}, {}
    for index, mob in ipairs(mobs) do
      local position = mob:get_pos()
      local cell = floor(position.x / SIGHT) * 1024 + floor(position.z / SIGHT)
      x[index], z[index], cells[index] = position.x, position.z, cell
      buckets[cell] = buckets[cell] or {}
      table.insert(buckets[cell], index)
    end
    for index, mob in ipairs(mobs) do
      local field_x, field_z = 0, 0
      for across = -1024, 1024, 1024 do
        for along = -1, 1 do
          local part_x, part_z = sum(index, buckets[cells[index] + across + along] or NOBODY)
          field_x, field_z = field_x + part_x, field_z + part_z
        end
      end
      local goal, velocity = goals[index], mob:get_velocity()
      velocity.x, velocity.z = velocity_of(goal.x - x[index], goal.z - z[index], field_x, field_z)
      mob:set_velocity(velocity)
    end
  end
end

---Makes a function that finds the field at each mob. It sorts the mobs into cells by counting, so
---that a row of cells is one run of the arrays. It visits each pair once, and allocates nothing.
---@param count integer
---@return fun(x: number[], z: number[], field_x: number[], field_z: number[])
local function grid_field(count)
  local REACH = 4
  local width = SIGHT / REACH
  local side = floor(scene.side / width) + 1 + 2 * REACH
  local starts, cell_of, mob_at, xs, zs, sum_x, sum_z = {}, {}, {}, {}, {}, {}, {}
  for at = 1, count do mob_at[at], xs[at], zs[at], sum_x[at], sum_z[at] = 0, 0, 0, 0, 0 end
  local spans = {} ---@type integer[] How many cells to each side are in sight, so many rows on.
  for row = 1, REACH do spans[row] = math.ceil(sqrt(REACH ^ 2 - (row - 1) ^ 2)) end

  ---@param coordinate number
  ---@return integer
  local function line_of(coordinate)
    return floor(max(0, min(scene.side, coordinate)) / width) + REACH
  end

  ---@param at integer
  ---@param first integer
  ---@param last integer
  local function meet(at, first, last)
    local x, z, own_x, own_z = xs[at], zs[at], 0, 0
    for other = first, last do
      local dx, dz = xs[other] - x, zs[other] - z
      local square = dx * dx + dz * dz + SOFTENING
      -- This is 1 in sight and 0 beyond. LuaJIT compiles a branch here into far slower code.
      local is_seen = max(0, min(1, (SIGHT * SIGHT - square) * 1e9))
      local weight = is_seen * PUSH / (square * sqrt(square))
      dx, dz = weight * dx, weight * dz
      own_x, own_z = own_x + dx, own_z + dz
      sum_x[other], sum_z[other] = sum_x[other] - dx, sum_z[other] - dz
    end
    sum_x[at], sum_z[at] = sum_x[at] + own_x, sum_z[at] + own_z
  end

  return function(x, z, field_x, field_z)
    for cell = 1, side * side + 1 do starts[cell] = 0 end
    for mob = 1, count do
      local cell = 1 + line_of(x[mob]) + line_of(z[mob]) * side
      cell_of[mob], starts[cell] = cell, starts[cell] + 1
    end
    local total = 1
    for cell = 1, side * side + 1 do
      total = total + starts[cell]
      starts[cell] = total
    end
    for mob = 1, count do
      local at = starts[cell_of[mob]] - 1
      starts[cell_of[mob]], mob_at[at] = at, mob
      xs[at], zs[at], sum_x[at], sum_z[at] = x[mob], z[mob], 0, 0
    end
    for at = 1, count do
      local cell = cell_of[mob_at[at]]
      meet(at, at + 1, starts[cell + REACH + 1] - 1)
      for row = 1, REACH do
        local middle = cell + row * side
        meet(at, starts[middle - spans[row]], starts[middle + spans[row] + 1] - 1)
      end
    end
    for at = 1, count do field_x[mob_at[at]], field_z[mob_at[at]] = sum_x[at], sum_z[at] end
  end
end

---Raises an error unless the grid gives the plain sum over all mobs.
---@param field fun(x: number[], z: number[], field_x: number[], field_z: number[])
---@param x number[]
---@param z number[]
local function verify(field, x, z)
  local field_x, field_z = {}, {}
  field(x, z, field_x, field_z)
  for mob = 1, #x, 50 do
    local sum_x, sum_z = 0, 0
    for other = 1, #x do
      local dx, dz = x[other] - x[mob], z[other] - z[mob]
      local square = dx * dx + dz * dz + SOFTENING
      local weight = square < SIGHT * SIGHT and PUSH / square ^ 1.5 or 0
      sum_x, sum_z = sum_x + weight * dx, sum_z + weight * dz
    end
    assert(math.abs(sum_x - field_x[mob]) + math.abs(sum_z - field_z[mob]) < 1e-6, "a faulty grid")
  end
end

---A tuned grid, which also saves calls into Luanti as the mod does: it reads a position on every
---fourth step, and leaves a velocity alone until it is out by 0.15 nodes a second.
---@param mobs ObjectRef[]
---@param goals Position[]
---@return fun(dt: number) step
function rivals.grid(mobs, goals)
  local count, turn, field = #mobs, 0, grid_field(#mobs)
  local x, z, field_x, field_z, held_x, held_z, goal_x, goal_z = {}, {}, {}, {}, {}, {}, {}, {}
  for index, mob in ipairs(mobs) do
    local position = mob:get_pos()
    x[index], z[index], held_x[index], held_z[index] = position.x, position.z, 0, 0
    field_x[index], field_z[index] = 0, 0
    goal_x[index], goal_z[index] = goals[index].x, goals[index].z
  end
  verify(field, x, z)
  local picked, change = {}, { x = 0, y = 0, z = 0 }

  return function(dt)
    turn = turn % 4 + 1
    for index = turn, count, 4 do
      local position = mobs[index]:get_pos()
      x[index], z[index] = position.x, position.z
    end
    field(x, z, field_x, field_z)
    local changes = 0
    for index = 1, count do
      local wish_x, wish_z = velocity_of(goal_x[index] - x[index], goal_z[index] - z[index],
        field_x[index], field_z[index])
      local dx, dz = wish_x - held_x[index], wish_z - held_z[index]
      if dx * dx + dz * dz > 0.15 ^ 2 then
        changes, picked[changes + 1] = changes + 1, index
        held_x[index], held_z[index], field_x[index], field_z[index] = wish_x, wish_z, dx, dz
      end
      x[index], z[index] = x[index] + held_x[index] * dt, z[index] + held_z[index] * dt
    end
    for at = 1, changes do
      local index = picked[at]
      change.x, change.z = field_x[index], field_z[index]
      mobs[index]:add_velocity(change)
    end
  end
end

return rivals
