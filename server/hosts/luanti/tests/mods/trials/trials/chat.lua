-- A real client invites a worker by chat, and the ticket outlives a restart.

local kit = ...

-- It must pass through chat and the state folder unharmed.
local NAME = 'b/../ö%s];"b'

---@return boolean
local function is_connected()
  local worker = npcgrid.status().workers[1]
  return worker and worker.name == NAME and worker.state == "active"
end

---@return string
local function before_restart()
  stage.field(16, 16)
  kit.visit("alice", vector.new(8, 3.5, 8))
  kit.say("/npcgrid invite mallory", "missing privileges")
  minetest.set_player_privs("alice", { shout = true, npcgrid = true })
  kit.say("/npcgrid tickets", "no tickets")
  kit.say("/npcgrid invite", "usage: /npcgrid invite")
  kit.say("/npcgrid invite " .. ("x"):rep(65), "64")
  kit.say("/npcgrid invite bob trustd", "usage: /npcgrid invite")
  kit.say("/npcgrid invite bob player=nobody", "no player is called")
  kit.say("/npcgrid frobnicate", "usage: /npcgrid status")
  kit.say("/npcgrid revoke nobody", "nobody")
  stage.ask("worker", stage.invitation_in(kit.say("/npcgrid invite " .. NAME, ".*Hand the file")))
  stage.await("the worker to join", is_connected)
  kit.say("/npcgrid", "Worker b.- is active")
  return "restart"
end

local function after_restart()
  assert(select(2, stage.command("tickets")):find(NAME, 1, true), "no ticket after the restart")
  stage.await("the worker to come back after the restart", is_connected)
  assert(stage.command("ban " .. NAME))
  stage.await("the ban", function() return not is_connected() end)
  assert(select(2, stage.command("tickets")):find("banned"), "the ticket is not shown as banned")
  assert(stage.command("unban " .. NAME) and stage.command("revoke " .. NAME))
  assert(select(2, stage.command("tickets")):find("no tickets"), "the ticket outlived its revoking")
end

return minetest.settings:get_bool("trial_has_restarted") and after_restart or before_restart
