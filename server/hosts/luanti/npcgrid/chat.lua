-- The chat command /npcgrid.
--
-- Any mod can run it, and can read all chat and forms. So no reply holds a secret.
-- A command about tickets waits for the disk, so its reply comes on a later step.

local import = ...
local config, log, members = import("config"), import("log"), import("members")
local native, pending, runner = import("native"), import("pending"), import("runner")

local INVITE_USAGE = "invite <name> [player=<player>] [trusted]"
local USAGE = "status | " .. INVITE_USAGE .. " | tickets [<after>] | revoke <which>"
  .. " | ban <which> | unban <which> | reload"
local MAX_LINES = 30

---@param lines string[]
---@return string
local function page(lines)
  local text = table.concat(lines, "\n", 1, math.min(#lines, MAX_LINES))
  return #lines > MAX_LINES and ("%s\nand %d more"):format(text, #lines - MAX_LINES) or text
end

---Replies once a call has finished, and in the log too if the caller is not in the game then.
---@param caller string
---@param call integer From `native.tickets`.
---@param describe fun(result: any): string
local function reply_later(caller, call, describe)
  pending.add(call, function(is_done, result)
    local reply = is_done and describe(result) or "Error: " .. result
    minetest.chat_send_player(caller, reply)
    if not minetest.get_player_by_name(caller) then
      log.action(("to %s: %s"):format(caller, (reply:gsub("%c", " "))))
    end
  end)
end

---@type table<string, fun(argument: string, caller: string): string?>
local commands = {}

function commands.status()
  local status = runner.status()
  local steered = status.steered
  local percent = 100 / math.max(steered.worker + steered["local"] + steered.fallback, 1)
  local lines = {
    ("%d mobs. Moves so far: %.0f%% advised by workers, %.0f%% by the server, %.0f%% by nobody.")
      :format(status.mobs, steered.worker * percent, steered["local"] * percent,
        steered.fallback * percent),
    status.hindrance,
  }
  for _, worker in ipairs(status.workers) do
    lines[#lines + 1] = ("Worker %s is %s."):format(worker.name, worker.state)
  end
  return page(lines)
end

---@param name string
---@return string? # The account of that name, as it is spelled. No two differ only in letter case.
local function account_of(name)
  if minetest.player_exists(name) then return name end
  for account in minetest.get_auth_handler().iterate() do
    if account:lower() == name:lower() then return account end
  end
end

function commands.invite(argument, caller)
  local words = argument:split(" ")
  local name, player, is_trusted = words[1], nil, false
  for index = 2, #words do
    local named = not player and words[index]:match("^player=(.+)$")
    if named then
      player = account_of(named) or error(("no player is called %q"):format(named), 0)
    elseif words[index] == "trusted" then
      is_trusted = true
    else
      name = nil
    end
  end
  if not name then error("usage: /npcgrid " .. INVITE_USAGE, 0) end
  if config.listen == "" then error("no worker can join, since npcgrid_listen is empty", 0) end
  player = player or account_of(name)
  -- A name that has no account yet stands for whoever registers it.
  local call = native.tickets.invite(name, members.player_id(player or name), is_trusted)
  local owner = player and "the player " .. player
    or name .. ", who has no account here (player=<player> names one)"
  reply_later(caller, call, function(file)
    log.action(("%s invited %s%s"):format(caller, name, is_trusted and ", trusted" or ""))
    return ("The ticket is for %s. Its secret URL is in this file on the server:\n%s\n"
      .. "Hand the file over in private, for npcgrid-worker --url-file FILE."):format(owner, file)
  end)
end

function commands.tickets(after, caller)
  reply_later(caller, native.tickets.find(after ~= "" and after or nil), function(tickets)
    if #tickets == 0 then return after == "" and "There are no tickets." or "There are no more." end
    local lines = {}
    for index, ticket in ipairs(tickets) do
      lines[index] = ("%s %s: %d connected%s%s"):format(ticket.id, ticket.name, ticket.workers,
        ticket.trusted and ", trusted" or "", ticket.banned and ", banned" or "")
    end
    if tickets.has_more then
      lines[#lines + 1] = "For more: /npcgrid tickets " .. tickets[#tickets].id
    end
    return table.concat(lines, "\n")
  end)
end

for verb, done in pairs({ revoke = "Revoked", ban = "Banned", unban = "Unbanned" }) do
  commands[verb] = function(which, caller)
    if which == "" then error(("usage: /npcgrid %s <name or ticket id>"):format(verb), 0) end
    reply_later(caller, native.tickets[verb](which), function(count)
      return ("%s %d ticket%s."):format(done, count, count == 1 and "" or "s")
    end)
  end
end

function commands.reload()
  runner.reload()
  return "The settings are in force."
end

---@param caller string
---@param line string
---@return string? # Nil if the reply comes later.
local function run(caller, line)
  if line:find("[%z\1-\31\127]") then error("the command has a control character in it", 0) end
  local verb, argument = line:match("^%s*(%S*)%s*(.-)%s*$")
  local command = commands[verb == "" and "status" or verb]
  if not command then error("usage: /npcgrid " .. USAGE, 0) end
  if command ~= commands.reload then runner.require() end
  return command(argument, caller)
end

minetest.register_privilege("npcgrid", {
  description = "Invite and ban npcgrid's workers",
  give_to_singleplayer = true,
})

minetest.register_chatcommand("npcgrid", {
  params = USAGE,
  description = "Manage the workers that advise mobs",
  privs = { npcgrid = true },
  func = function(caller, line) return pcall(run, caller, line) end,
})
