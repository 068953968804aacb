-- What the server says of itself, as plain tables.

local c = ... ---@type Native
local ffi, lib, check, tonumber = c.ffi, c.lib, c.check, c.tonumber

local WORKER_STATES = {
  [lib.NPCGRID_WORKER_STATE_ACTIVE] = "active",
  [lib.NPCGRID_WORKER_STATE_SILENT] = "silent",
  [lib.NPCGRID_WORKER_STATE_BANNED] = "banned",
  [lib.NPCGRID_WORKER_STATE_PROBATION] = "probation",
}

local reports = {}

---@return { name: string, state: string }[]
local function workers()
  return c.list("NpcgridWorker", function(items, capacity, count)
    return lib.npcgrid_workers(c.server, items, ffi.sizeof("NpcgridWorker"), capacity, count)
  end, function(worker)
    return { name = ffi.string(worker.name), state = WORKER_STATES[worker.state] or "unknown" }
  end)
end

---@return table
function reports.status()
  local activity, status = ffi.new("NpcgridActivity"), ffi.new("NpcgridStatus")
  check(lib.npcgrid_activity(c.server, activity, ffi.sizeof(activity)))
  check(lib.npcgrid_status(c.server, status, ffi.sizeof(status)))
  return {
    entities = tonumber(activity.entities),
    mobs = tonumber(activity.npcs),
    tick_seconds = activity.tick_time,
    steered = {
      worker = tonumber(activity.steered_worker),
      ["local"] = tonumber(activity.steered_local),
      fallback = tonumber(activity.steered_fallback),
    },
    jobs = { worker = tonumber(status.jobs_worker), ["local"] = tonumber(status.jobs_local) },
    workers = workers(),
    hindrance = status.hindrance[0] ~= 0 and ffi.string(status.hindrance_message) or nil,
  }
end

---@param id integer
---@return Position[]
function reports.route(id)
  return c.list("NpcgridWaypoint3d", function(items, capacity, count)
    return lib.npcgrid_inspect_route_3d(c.server, id, items, capacity, count)
  end, function(point)
    local at = point.position
    return { x = at[0] - c.NODE_TO_CELL, y = at[1] - c.NODE_TO_CELL, z = at[2] - c.NODE_TO_CELL }
  end)
end

return reports
