-- The server's log, and the guard that keeps this mod's errors from stopping the server.

local log = {}

---@param message string
function log.action(message) minetest.log("action", "[npcgrid] " .. message) end

---@param message string
function log.error(message) minetest.log("error", "[npcgrid] " .. message) end

local REPEAT_MICROSECONDS = 10e6

---Wraps a function so that it returns `nil` and the message in place of an error. A mistake in an
---`on_step` comes thousands of times a second, so each function logs one in ten seconds.
---@generic F: function
---@param name string
---@param action F
---@return F
function log.guarded(name, action)
  local quiet_until = 0
  return function(...)
    local is_done, result = pcall(action, ...)
    if is_done then return result end
    local message = name .. ": " .. tostring(result)
    if minetest.get_us_time() >= quiet_until then
      quiet_until = minetest.get_us_time() + REPEAT_MICROSECONDS
      log.error(message)
    end
    return nil, message
  end
end

return log
