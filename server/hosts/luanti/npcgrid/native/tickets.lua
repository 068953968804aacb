-- Calls about tickets. They wait for the disk, so the library runs them in order on a thread of its
-- own. Each function that starts one gives its number, under which `poll` later gives its result.

local c = ... ---@type Native
local ffi, lib, check, tonumber = c.ffi, c.lib, c.check, c.tonumber

local PAGE_LENGTH = 30

---@class Ticket
---@field id string
---@field name string
---@field workers integer
---@field trusted boolean
---@field banned boolean

---@class TicketPage: { [integer]: Ticket }
---@field has_more boolean

local tickets = {}
local number, result = ffi.new("uint64_t[1]"), ffi.new("NpcgridTicketResult")
-- One more than is shown tells whether there are more.
local page = ffi.new("NpcgridTicket[?]", PAGE_LENGTH + 1)
local readers = {} ---@type table<integer, fun(): any> What makes each call's result plain Lua.

---@param code integer Of a start.
---@param read fun(): any
---@return integer call
local function started(code, read)
  check(code)
  local call = tonumber(number[0])
  readers[call] = read
  return call
end

---@return integer
local function read_count() return tonumber(result.count) end

---@return TicketPage
local function read_page()
  local list = { has_more = read_count() > PAGE_LENGTH }
  for index = 1, list.has_more and PAGE_LENGTH or read_count() do
    local ticket = page[index - 1]
    list[index] = {
      id = ffi.string(ticket.id),
      name = ffi.string(ticket.name),
      workers = ticket.workers,
      trusted = ticket.trusted,
      banned = ticket.banned,
    }
  end
  return list
end

---@param start ffi.cdata*
---@return fun(which: string|ffi.cdata*): integer # Takes a ticket's id, URL or name.
local function counting(start)
  return function(which) return started(start(c.server, which, number), read_count) end
end

-- Their results are counts of tickets.
tickets.revoke = counting(lib.npcgrid_start_revoke)
tickets.ban = counting(lib.npcgrid_start_ban)
tickets.unban = counting(lib.npcgrid_start_unban)

---Its result is the path of the file that holds the join URL.
---@param name string
---@param player integer The id of the player who will run the worker.
---@param is_trusted boolean
---@return integer call
function tickets.invite(name, player, is_trusted)
  local invite, keep = ffi.new("NpcgridInvite"), c.prepare_invitation(name)
  invite.name, invite.trusted = name, is_trusted and 1 or 0
  invite.has_player, invite.player = 1, player
  return started(lib.npcgrid_start_invite(c.server, invite, ffi.sizeof(invite), number), function()
    return keep(result.url, tickets.revoke)
  end)
end

---Its result is a `TicketPage`.
---@param after? string The id of the last ticket of the page before.
---@return integer call
function tickets.find(after)
  local query = ffi.new("NpcgridTicketQuery")
  query.after = after
  local size, capacity = ffi.sizeof(query), PAGE_LENGTH + 1
  return started(lib.npcgrid_start_find_tickets(c.server, query, size, capacity, number), read_page)
end

---Takes the result of the oldest call, if that has finished.
---@return integer? call
---@return boolean? is_done
---@return any result Or the cause of its failure.
function tickets.poll()
  local code = lib.npcgrid_poll_ticket_call(c.server, result, ffi.sizeof(result), page,
    ffi.sizeof("NpcgridTicket"), PAGE_LENGTH + 1)
  local call = tonumber(result.call)
  if call == 0 then return check(code) end
  local read = readers[call]
  readers[call] = nil
  if code ~= lib.NPCGRID_CODE_OK then return call, false, ffi.string(lib.npcgrid_last_error()) end
  return call, c.pcall(read)
end

---Waits until every call has finished.
function tickets.wait() check(lib.npcgrid_wait_for_ticket_calls(c.server)) end

return tickets
