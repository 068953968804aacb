-- The one server: its life and its settings.

local c = ... ---@type Native
local ffi, lib, check = c.ffi, c.lib, c.check

local TOKEN_BYTES = 513

local server = {}

---@param fields table<string, string|integer> Of `NpcgridOptions`, which borrows its strings.
---@return ffi.cdata*
local function create(fields)
  local options, handle = ffi.new("NpcgridOptions"), ffi.new("NpcgridServer *[1]")
  check(lib.npcgrid_default_options(options, ffi.sizeof(options)))
  options.driver, options.listen, options.state_dir = fields.driver, fields.listen, fields.state_dir
  -- Settings in a file can name other files, which any mod could then have the library open.
  options.settings = fields.settings
  check(lib.npcgrid_create(options, ffi.sizeof(options), handle))
  return handle[0]
end

---Raises what is wrong with some settings, if anything is.
---@param settings string TOML.
function server.validate(settings)
  lib.npcgrid_destroy(create({ driver = lib.NPCGRID_DRIVER_LOCKSTEP, settings = settings }))
end

---@param settings string TOML.
---@param listen string Empty for no port.
function server.open(settings, listen)
  local fields = { driver = lib.NPCGRID_DRIVER_LOCAL, settings = settings }
  if listen ~= "" then
    fields.driver, fields.listen = lib.NPCGRID_DRIVER_LISTEN, listen
    fields.state_dir = c.state.folder()
  end
  server.close()
  c.server = create(fields)
end

---Joins the server's threads. The library refuses any later call.
function server.close()
  local handle = c.server
  c.server = nil
  lib.npcgrid_destroy(handle)
end

---@param settings string TOML.
function server.reload(settings)
  check(lib.npcgrid_reload(c.server, settings))
end

---Serves the dashboard to those who have the state folder's read-only token.
---@param address string
---@return integer port
function server.monitor(address)
  local state, token = ffi.new("NpcgridStateDir *[1]"), ffi.new("char[?]", TOKEN_BYTES)
  check(lib.npcgrid_state_dir_open(c.state.folder(), state))
  local access = lib.NPCGRID_ACCESS_READ_ONLY
  local code = lib.npcgrid_state_dir_token(state[0], access, token, TOKEN_BYTES)
  local cause = ffi.string(lib.npcgrid_last_error())
  lib.npcgrid_state_dir_close(state[0])
  if code ~= lib.NPCGRID_CODE_OK then c.error(cause, 0) end
  local port = ffi.new("uint16_t[1]")
  check(lib.npcgrid_monitor(c.server, address, token, port))
  return port[0]
end

return server
