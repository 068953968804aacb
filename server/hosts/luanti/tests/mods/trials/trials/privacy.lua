-- A ticket names its player, whose workers get no jobs from near them, and who stays banned.

local kit = ...

---@return string
local function before_restart()
  stage.field(32, 16)
  kit.visit("Alice", vector.new(4, 3.5, 8))
  -- Trusted, so that either could take jobs alone.
  stage.ask("worker", stage.invite("aLICE trusted"))
  stage.ask("worker", stage.invite("laptop player=alice trusted"))
  stage.await("two workers", function()
    local workers = npcgrid.status().workers
    return #workers == 2 and workers[1].state == "active" and workers[2].state == "active"
  end)
  local mobs = { stage.spawn("runner", 20, 6), stage.spawn("runner", 20, 10) }
  kit.send(mobs, vector.new(28, 4, 8))
  stage.wait(100)
  assert(npcgrid.status().jobs.worker == 0, "a player's own workers were shown that player")
  stage.ask("leave")
  stage.await("jobs once the player has left", function()
    return npcgrid.status().jobs.worker > 0
  end)
  assert(stage.command("ban laptop"))
  return "restart"
end

local function after_restart()
  local is_done, reply = stage.command("invite desktop player=ALICE")
  assert(not is_done and reply:find("banned"), "a banned player was invited: " .. reply)
  stage.invite("bob")
end

return minetest.settings:get_bool("trial_has_restarted") and after_restart or before_restart
