-- A state folder in the world is moved out whole. A world that has lost its folder says so.

local NOTE = minetest.get_worldpath() .. "/npcgrid-state"

---@return string
local function tickets() return select(2, stage.command("tickets")) end

---@return string
local function before_restart()
  assert(tickets():find("banned: 0 connected, banned", 1, true), "a ban is lost: " .. tickets())
  assert(tickets():find("alice: 0 connected, trusted", 1, true), "a ticket is lost: " .. tickets())
  stage.ask("worker", minetest.settings:get("trial_stored_url"))
  stage.await("a worker with a stored ticket", function()
    local worker = npcgrid.status().workers[1]
    return worker and worker.name == "alice"
  end)
  return "restart"
end

-- The world has been renamed meanwhile.
local function after_restart()
  assert(not npcgrid.status().is_running, "the bans were dropped without a word")
  local note = assert(io.open(NOTE))
  assert(note:read("*a"):find("/.minetest/npcgrid-state/world\n", 1, true), "the note is no help")
  note:close()
  os.remove(NOTE)
  assert(stage.command("reload"))
  assert(tickets():find("no tickets"), tickets())
end

return minetest.settings:get_bool("trial_has_restarted") and after_restart or before_restart
