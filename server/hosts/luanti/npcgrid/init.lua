-- npcgrid for Luanti. The manual is docs/luanti.md.
--
-- Only this file sees the insecure environment, and only the files in native/ see the FFI. Those
-- use no global, call no other mod's code, and give out nothing but plain Lua values. No key,
-- join URL or token ever becomes one of those.

local insecure = minetest.request_insecure_environment()
local folder, world = minetest.get_modpath("npcgrid") .. "/", minetest.get_worldpath()

---Loads the library. It trusts nothing that a mod which loaded earlier could have replaced.
---@return table
local function load_native()
  local has_ffi, ffi = insecure.pcall(insecure.require, "ffi")
  insecure.assert(has_ffi, "this server was built without LuaJIT")

  -- The methods of strings and of files are shared with other mods, so none is called.
  local source = insecure.debug.getinfo(1, "S").source
  local home = ffi.string(ffi.cast("const char *", source) + 1, #source - #"@init.lua") .. "native/"
  local has_header, read = insecure.pcall(insecure.io.lines, home .. "npcgrid.h", "*a")
  insecure.assert(has_header, home .. "npcgrid.h is missing: put the mod in place with `install`")
  ffi.cdef(read())

  ---@class Native What the files in native/ share.
  local c = { ffi = ffi, tonumber = insecure.tonumber, error = insecure.error }
  c.pcall = insecure.pcall
  c.gsub, c.sub, c.world = insecure.string.gsub, insecure.string.sub, world
  c.lib = ffi.load(home .. "libnpcgrid_capi.so")
  insecure.assert(c.lib.npcgrid_abi_version() >= c.lib.NPCGRID_ABI_VERSION,
    "the library is older than its header: run `install` again")

  ---@param name string
  ---@return table
  local function run(name)
    return insecure.setfenv(insecure.assert(insecure.loadfile(home .. name .. ".lua")), {})(c)
  end
  run("calls")
  c.state = run("state")
  return {
    state = c.state, server = run("server"), tick = run("tick"), reports = run("reports"),
    terrain = run("terrain"), tickets = run("tickets"),
  }
end

local has_native, native = false, "add npcgrid to secure.trusted_mods in minetest.conf"
if insecure then has_native, native = insecure.pcall(load_native) end

local modules = { native = has_native and native or { failure = native } }

---Runs one of the mod's files, once, and gives what it returned.
---@param name string
---@return any
local function import(name)
  modules[name] = modules[name] or assert(loadfile(folder .. name .. ".lua"))(import) or true
  return modules[name]
end

npcgrid = import("api")
import("players")
import("chat")
