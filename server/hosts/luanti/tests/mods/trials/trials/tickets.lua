-- Steps go on while commands about tickets wait for the state folder. None is lost or overtaken,
-- not even by a shutdown, and a long list comes in pages.

local kit = ...

---@param verb "lock"|"unlock"
local function ask_for(verb)
  stage.ask(verb)
  stage.await("the folder to be " .. verb .. "ed", function()
    local files = minetest.get_dir_list(minetest.get_worldpath())
    return table.indexof(files, "locked") > 0 == (verb == "lock")
  end)
end

local function while_locked()
  ask_for("lock")
  local replies = {}
  local lines = { "invite ann", "invite bob", "ban ann", "unban nobody", "revoke bob", "tickets" }
  for index, line in ipairs(lines) do replies[index] = stage.send(line) end
  local moves = npcgrid.status().steered
  stage.wait(5)
  local later = npcgrid.status().steered
  assert(later.fallback + later["local"] > moves.fallback + moves["local"], "no mob was steered")
  -- A step that waited for a command would do so until that had failed, for want of the lock.
  assert(not replies[1](), "a step waited for the lock")
  ask_for("unlock")
  local expected = {
    "is for ann", "is for bob", "^Banned 1", "^Error: .*nobody", "^Revoked 1",
    "^%x+ ann: 0 connected, banned$",
  }
  for index, pattern in ipairs(expected) do
    local reply = stage.await("a reply to " .. lines[index], replies[index])
    assert(reply:find(pattern), ("the reply to %s is %s"):format(lines[index], reply))
  end
end

local function pages()
  for number = 2, 31 do stage.send("invite guest" .. number) end
  local _, first = stage.command("tickets")
  local more = assert(first:match("guest30: 0 connected\nFor more: /npcgrid (.*)$"), first)
  local _, second = stage.command(more)
  assert(second:find("^%x+ guest31: 0 connected$"), second)
end

---@return string
local function before_restart()
  stage.field(16, 16)
  kit.send({ stage.spawn("runner", 3, 3) }, vector.new(12, 4, 12))
  while_locked()
  pages()
  ask_for("lock")
  stage.send("invite last")
  stage.send("ban last")
  -- No step runs during the shutdown, so the lock is let go by the clock.
  stage.ask("unlock", "2")
  return "restart"
end

local function after_restart()
  local _, first = stage.command("tickets")
  local _, second = stage.command(first:match("/npcgrid (.*)$"))
  assert(second:find("last: 0 connected, banned"), "a command was lost at the shutdown")
end

return minetest.settings:get_bool("trial_has_restarted") and after_restart or before_restart
