-- Faulty settings, faulty calls, very long steps and an error inside the mod stop no server.

local kit = ...

---@param cause string
---@param result any
---@param message? string
local function refused(cause, result, message)
  assert(result == nil, "a call was not refused for " .. cause)
  assert(message:find(cause, 1, true), cause .. " is not in: " .. message)
end

refused("speed", npcgrid.register_kind("comet", { speed = 1e9 }))
refused("wings", npcgrid.register_kind("bird", { wings = 2 }))
refused("exists already", npcgrid.register_kind("runner"))
refused("function", npcgrid.register_kind("odd", { speed = print }))
assert(npcgrid.register_kind('a"]\n[grid] \\ é'), "a name did not stay text")
npcgrid.register_influence({ on = "runner", from = "unicorn" })

---@param mob ObjectRef
local function faulty_calls(mob)
  refused("while mods load", npcgrid.register_tag("late"))
  refused("ObjectRef", npcgrid.add({}, "runner"))
  refused("added already", npcgrid.add(mob, "runner"))
  refused('"comet"', npcgrid.add(stage.spawn("", 2, 2), "comet"))
  refused("within the world", npcgrid.set_goal(mob, { x = 0 / 0, y = 0, z = 0 }))
  refused("its own goal", npcgrid.set_goal(mob, mob))
  refused("not been added", npcgrid.set_goal(mob, stage.spawn("", 2, 2)))
  refused("not a mob's", npcgrid.set_goal(stage.spawn("bait", 2, 2), mob))
  refused("from 0 to 1", npcgrid.set_health(mob, 0 / 0))
  refused('"shiny"', npcgrid.set_tag(mob, "shiny", true))
end

---@param mobs ObjectRef[]
local function long_steps(mobs)
  kit.send(mobs, kit.EAST)
  stage.await("the mobs to set off", function() return mobs[1]:get_pos().x > 8 end)
  local until_time = minetest.get_us_time() + 1.5e6
  repeat until minetest.get_us_time() > until_time
  stage.wait(2)
  for _, step in ipairs(minetest.registered_globalsteps) do
    if minetest.callback_origins[step].mod == "npcgrid" then step(600) end
  end
  assert(npcgrid.status().is_running, "a long step stopped the mod")
  kit.await_arrival("the mobs to arrive after long steps", mobs, kit.EAST)
end

---@param mobs ObjectRef[]
local function inner_error(mobs)
  kit.send(mobs, kit.WEST)
  stage.await("the mobs to set off", function() return mobs[1]:get_pos().x < 34 end)
  local get_voxel_manip = minetest.get_voxel_manip
  rawset(minetest, "get_voxel_manip", function() error("a broken map") end)
  stage.await("the fault", function() return not npcgrid.status().is_running end)
  rawset(minetest, "get_voxel_manip", get_voxel_manip)
  for _, mob in ipairs(mobs) do
    local velocity = mob:get_velocity()
    assert(velocity.x == 0 and velocity.z == 0, "a mob does not stand still after the fault")
  end
  kit.await_arrival("the mobs to go on once the mod has restarted", mobs, kit.WEST)
end

return function()
  assert(npcgrid.status().failure:find("replicas"), "the faulty setting is not named")
  assert(not stage.command("reload"), "faulty settings were taken on")
  minetest.safe_file_write(minetest.get_worldpath() .. "/npcgrid.toml", "")
  assert(stage.command("reload"))

  local mobs = kit.course()
  faulty_calls(mobs[1])
  long_steps(mobs)
  inner_error(mobs)
end
