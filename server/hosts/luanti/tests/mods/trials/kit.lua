-- Scenes and conditions that several trials use.

local kit = {}

---@param object ObjectRef
---@return table # Its order, or an empty table.
function kit.order(object) return npcgrid.get_order(object) or {} end

---Waits until each mob has met a condition, though not all at once.
---@param what string
---@param mobs ObjectRef[]
---@param condition fun(mob: ObjectRef): any
function kit.await_each(what, mobs, condition)
  local has_met, left = {}, #mobs
  local is_done, reason = pcall(stage.await, what, function()
    for _, mob in ipairs(mobs) do
      if not has_met[mob] and condition(mob) then has_met[mob], left = true, left - 1 end
    end
    return left == 0
  end)
  for _, mob in ipairs(is_done and {} or mobs) do
    local order = kit.order(mob)
    if not has_met[mob] and order.state then
      reason = ("%s; one is %s at %s, with the velocity %s"):format(reason, order.state,
        minetest.pos_to_string(mob:get_pos(), 2), minetest.pos_to_string(order.velocity, 2))
    end
  end
  if not is_done then error(reason, 0) end
end

---@param mobs ObjectRef[]
---@param goal Position|ObjectRef
function kit.send(mobs, goal)
  for _, mob in ipairs(mobs) do assert(npcgrid.set_goal(mob, goal)) end
end

---Waits until npcgrid says that mobs have arrived, and Luanti agrees.
---@param what string
---@param mobs ObjectRef[]
---@param point Position
---@param on_the_way? fun(position: Position)
function kit.await_arrival(what, mobs, point, on_the_way)
  kit.await_each(what, mobs, function(mob)
    local position = mob:get_pos()
    if on_the_way then on_the_way(position) end
    return kit.order(mob).state == "arrived" and math.abs(position.y - point.y) < 0.5
      and vector.distance(position, point) < 1.5 + 0.3 * #mobs
  end)
end

---@param what string
---@param mob ObjectRef
---@param state string
---@param steps? integer
function kit.await_state(what, mob, state, steps)
  stage.await(what, function() return kit.order(mob).state == state end, steps)
end

---Waits for a worker's route that goes through a door, in each mob's hands. The mobs stand
---meanwhile, so that however slow the workers are, none finds the door by feeling along the wall.
---@param what string
---@param mobs ObjectRef[]
---@param door Position
function kit.await_routes(what, mobs, door)
  for _, mob in ipairs(mobs) do npcgrid.set_steered(mob, false) end
  kit.await_each("a worker's route through " .. what, mobs, function(mob)
    for _, point in ipairs(kit.order(mob).source == "worker" and npcgrid.get_route(mob) or {}) do
      if math.abs(point.x - door.x) < 2 and math.abs(point.z - door.z) < 2.5 then return true end
    end
  end)
  assert(npcgrid.status().jobs["local"] == 0, "what passed for a worker's route was the server's")
  for _, mob in ipairs(mobs) do npcgrid.set_steered(mob, true) end
end

---Builds a wall across the course, three nodes high, with one door in it.
---@param door Position
function kit.wall(door)
  stage.fill("stage:stone", { door.x, 4, 1, door.x, 6, 30 })
  stage.fill("air", { door.x, 4, door.z - 1, door.x, 6, door.z + 1 })
end

kit.WEST, kit.EAST = vector.new(5, 4, 16), vector.new(42, 4, 16)
kit.DOORS = { vector.new(12, 4, 26), vector.new(24, 4, 5), vector.new(36, 4, 26) }

---Builds three walls whose doors make a zigzag from `WEST` to `EAST`.
---@return ObjectRef[] # Six mobs in the west.
function kit.course()
  stage.field(48, 32)
  for _, door in ipairs(kit.DOORS) do kit.wall(door) end
  local mobs = {}
  for index = 1, 6 do mobs[index] = stage.spawn("runner", kit.WEST.x, 9 + 2 * index) end
  return mobs
end

---@return string # All that the visitor has heard in chat.
function kit.heard()
  local file = io.open(minetest.get_worldpath() .. "/heard.txt")
  local text = file and file:read("*a") or ""
  if file then file:close() end
  return text
end

---Has a real client join, and stands it in the field.
---@param name string
---@param position Position
---@return ObjectRef
function kit.visit(name, position)
  stage.ask("join", name)
  local player = stage.await("a player", function() return minetest.get_player_by_name(name) end)
  stage.await("npcgrid to see the player join", function() return npcgrid.has(player) end)
  stage.await("its greeting", function() return kit.heard():find("joined the game") end)
  player:set_pos(position)
  return player
end

---Has the visitor type a line, and waits for the reply.
---@param line string
---@param pattern string
---@return string match
function kit.say(line, pattern)
  local start = #kit.heard() + 1
  stage.ask("say", line)
  -- Luanti may say how long the command took before a late reply comes.
  local is_heard, match = pcall(stage.await, "a reply", function()
    return (kit.heard():match("^.*\n", start) or ""):match(pattern)
  end)
  if is_heard then return match end
  error(("%q is not in the reply %q"):format(pattern, kit.heard():sub(start)), 0)
end

return kit
