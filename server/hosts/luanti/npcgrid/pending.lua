-- The calls about tickets that are under way, and what is to be done when each has finished.

local import = ...
local log, native = import("log"), import("native")

local pending = {}
local callbacks = {} ---@type table<integer, fun(is_done: boolean, result: any)>

---@param call integer From `native.tickets`.
---@param callback fun(is_done: boolean, result: any) Runs on a later step.
function pending.add(call, callback) callbacks[call] = log.guarded("a reply", callback) end

---Runs the callbacks of the calls that have finished. It never waits.
function pending.poll()
  while next(callbacks) do
    local call, is_done, result = native.tickets.poll()
    if not call then return end
    local callback = callbacks[call]
    callbacks[call] = nil
    -- Nobody waits for the revoking of a ticket whose URL could not be kept.
    if callback then
      callback(is_done, result)
    elseif not is_done then
      log.error("a ticket whose URL was lost could not be revoked: " .. result)
    end
  end
end

---Waits for every call, so that no reply or join URL is lost when the server closes.
function pending.finish()
  if not next(callbacks) then return end
  native.tickets.wait()
  pending.poll()
end

return pending
