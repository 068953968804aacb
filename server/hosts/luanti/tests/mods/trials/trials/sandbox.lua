-- Nothing that another mod can see, call or put in the mod's path gives it the FFI or a secret.

local kit = ...

---@param line string
---@return string reply
local function command(line)
  local is_done, reply = stage.command(line)
  assert(is_done, reply)
  spy.search({ reply })
  return reply
end

---@param path string
---@return string # The answer to settings that name the file as a tree, without its path.
local function name_as_tree(path)
  local settings = minetest.get_worldpath() .. "/npcgrid.toml"
  minetest.safe_file_write(settings, ("[kinds.thief.pack]\nmob_tree = %q\n"):format(path))
  local _, reply = stage.command("reload")
  minetest.safe_file_write(settings, "")
  return (reply:gsub("/[^%s\"]+", ""))
end

return function()
  stage.field(16, 16)
  local mob, bait = stage.spawn("runner", 3, 3), stage.spawn("bait", 12, 12)
  kit.send({ mob }, bait)
  kit.await_arrival("the mob to walk", { mob }, bait:get_pos())

  local invitation = stage.invitation_in(command("invite bob trusted"))
  local folder = invitation:match("^(.*)/invitations/")
  assert(spy.reach(minetest.get_worldpath() .. "/heard.txt"), "the spy cannot reach any file")
  for _, file in ipairs({ invitation:sub(#folder + 2), "identity", "tickets", "read-token" }) do
    local way = spy.reach(folder .. "/" .. file)
    assert(not way, "there is a leak by " .. tostring(way))
  end
  assert(name_as_tree(invitation) == name_as_tree(folder .. "/missing"), "a leak by the settings")
  for _, line in ipairs({ "tickets", "status", "reload", "revoke bob" }) do command(line) end

  spy.search({ _G, npcgrid.status(), npcgrid.get_order(mob), npcgrid.get_route(mob) })
  assert(spy.calls > 0, "the spy did not load before the mod")
  assert(not spy.leak, "there is a leak: " .. tostring(spy.leak))
end
