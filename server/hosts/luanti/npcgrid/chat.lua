-- The chat command /npcgrid.

local import = ...
local config, log, members = import("config"), import("log"), import("members")
local native, runner = import("native"), import("runner")

local USAGE = "status | invite <name> [trusted] | tickets | revoke <which> | ban <which>"
  .. " | unban <which> | reload"
local MAX_LINES = 30

---@param lines string[]
---@return string
local function page(lines)
  local text = table.concat(lines, "\n", 1, math.min(#lines, MAX_LINES))
  return #lines > MAX_LINES and ("%s\nand %d more"):format(text, #lines - MAX_LINES) or text
end

---@type table<string, fun(argument: string, caller: string): string>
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

function commands.invite(argument, caller)
  local name, option = argument:match("^(%S+)%s*(.*)$")
  if not name or option ~= "" and option ~= "trusted" then
    error("usage: /npcgrid invite <name> [trusted]", 0)
  end
  if config.listen == "" then error("no worker can join, since npcgrid_listen is empty", 0) end
  local url = native.server.invite(name, members.player_id(name), option == "trusted")
  log.action(("%s invited %s"):format(caller, name))
  -- Chat cannot be copied from, and a field can.
  minetest.show_formspec(caller, "npcgrid:invite", ("size[14,1.5]field[0.5,0.8;13.5,1;url;%s;%s]")
    :format(minetest.formspec_escape("The join URL for " .. name), minetest.formspec_escape(url)))
  -- Luanti may add the command's time to the end of a reply, so the URL must not come last.
  return ("%s runs:\nnpcgrid-worker %s\nKeep it secret."):format(name, url)
end

function commands.tickets()
  local lines = {}
  for index, ticket in ipairs(native.reports.tickets()) do
    lines[index] = ("%s %s: %d connected%s%s"):format(ticket.id, ticket.name, ticket.workers,
      ticket.trusted and ", trusted" or "", ticket.banned and ", banned" or "")
  end
  return #lines > 0 and page(lines) or "There are no tickets."
end

for verb, done in pairs({ revoke = "Revoked", ban = "Banned", unban = "Unbanned" }) do
  commands[verb] = function(which)
    if which == "" then error(("usage: /npcgrid %s <name, ticket id or URL>"):format(verb), 0) end
    local count = native.server[verb](which)
    return ("%s %d ticket%s."):format(done, count, count == 1 and "" or "s")
  end
end

function commands.reload()
  runner.reload()
  return "The settings are in force."
end

---@param caller string
---@param line string
---@return string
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
