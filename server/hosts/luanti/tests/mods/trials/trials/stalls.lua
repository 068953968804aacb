-- After a stall, a body is reckoned to be where each version of Luanti puts it.

local SPEED, STALL_SECONDS = 2, 3

---Has a copy of the mod's file steer one body for one step.
---@param version string
---@param dt number
---@return number # How far it takes the body to have gone.
local function reckon(version, dt)
  local luanti = { get_version = function() return { string = version } end }
  local file = assert(loadfile(minetest.get_modpath("npcgrid") .. "/bodies.lua"))
  setfenv(file, setmetatable({ minetest = luanti }, { __index = _G }))
  local bodies = file(function() return { look_interval = 4 } end)
  bodies.fill(1, 1, { get_velocity = vector.zero, set_velocity = function() end }, vector.zero(), 0)
  bodies.set_steered(1, true)
  -- The first step with a body is a careful one.
  bodies.steer(0)
  bodies.slots.wish_x[1] = SPEED
  bodies.steer(dt)
  return bodies.slots.x[1]
end

return function()
  local limits = { ["5.6.1"] = 0.5, ["5.8.0"] = 0.5, ["5.9.0-dev"] = 2.5, ["5.10.0"] = 2.5 }
  for version, limit in pairs(limits) do
    assert(reckon(version, STALL_SECONDS) == SPEED * limit, "the wrong limit for " .. version)
    assert(reckon(version, 0.25) == SPEED * 0.25, "a short step is cut for " .. version)
  end

  stage.field(16, 16)
  local body = stage.spawn("", 3, 8, 8)
  body:set_acceleration(vector.zero())
  body:set_velocity(vector.new(SPEED, 0, 0))
  local dt
  minetest.register_globalstep(function(seconds) dt = seconds end)
  local until_time = minetest.get_us_time() + STALL_SECONDS * 1e6
  repeat until minetest.get_us_time() > until_time
  -- The script runs before that callback, so `dt` is that of the move that it has just seen.
  local x, gone = body:get_pos().x, nil
  stage.await("the long step", function()
    gone, x = body:get_pos().x - x, body:get_pos().x
    return dt and dt > 1
  end)
  local reckoned = reckon(minetest.get_version().string, dt)
  assert(math.abs(gone - reckoned) < 0.01, ("it went %s, and not %s"):format(gone, reckoned))
end
