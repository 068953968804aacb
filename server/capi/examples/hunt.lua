-- The smallest game, through LuaJIT's FFI: one wolf hunts one hero.
-- Usage: luajit hunt.lua server/capi/include/npcgrid.h target/release/libnpcgrid_capi.so

local ffi = require("ffi")

local header = assert(io.open(arg[1])):read("*a")
ffi.cdef(header:match("// BEGIN CDEF(.*)// END CDEF"))
local lib = ffi.load(arg[2])

local function check(code)
  if code ~= lib.NPCGRID_CODE_OK then error(ffi.string(lib.npcgrid_last_error()), 2) end
end

-- An id may be any whole number that Lua can hold exactly.
local WOLF, HERO, SIDE, DT = 2 ^ 53 - 1, 0, 20, 0.05
local SETTINGS = "kinds.wolf.role = 'npc'\nkinds.hero.role = 'player'"

local options, handle = ffi.new("NpcgridOptions"), ffi.new("NpcgridServer *[1]")
check(lib.npcgrid_default_options(options, ffi.sizeof(options)))
options.settings, options.driver, options.advice_delay = SETTINGS, lib.NPCGRID_DRIVER_LOCKSTEP, 0.2
check(lib.npcgrid_create(options, ffi.sizeof(options), handle))
local server = ffi.gc(handle[0], lib.npcgrid_destroy)

local cells = ffi.new("uint8_t[?]", SIDE * SIDE)
for y = 0, 14 do cells[y * SIDE + 10] = lib.NPCGRID_GROUND_BLOCKED end
check(lib.npcgrid_set_map(server, 0, cells, SIDE, SIDE))

local function kind(name)
  local number = ffi.new("uint32_t[1]")
  check(lib.npcgrid_kind(server, name, number))
  return number[0]
end

-- A pointer in a struct does not keep its array from the collector, so this table holds them.
local arrays = {
  spawns = ffi.new("NpcgridSpawn[2]", {
    { id = WOLF, position = { 2.5, 2.5 }, kind = kind("wolf") },
    { id = HERO, position = { 17.5, 2.5 }, kind = kind("hero") },
  }),
  goals = ffi.new("NpcgridGoal[1]", {
    { id = WOLF, goal_type = lib.NPCGRID_GOAL_TYPE_ENTITY, entity = HERO },
  }),
  updates = ffi.new("NpcgridPlace[1]", { { id = WOLF, position = { 2.5, 2.5 } } }),
}
local changes = ffi.new("NpcgridChanges", arrays)
changes.spawn_count, changes.goal_count, changes.update_count = 2, 1, 1

local positions = { [WOLF] = arrays.updates[0].position }
local orders, count = ffi.new("NpcgridOrder[1]"), ffi.new("size_t[1]")
for tick = 0, 399 do
  check(lib.npcgrid_tick(server, DT, changes, ffi.sizeof(changes)))
  check(lib.npcgrid_orders(server, orders, ffi.sizeof("NpcgridOrder"), 1, count))
  changes.spawn_count, changes.goal_count = 0, 0

  local order = orders[0]
  if order.state == lib.NPCGRID_STATE_ARRIVED then
    assert(order.has_target and tonumber(order.target) == HERO)
    print(("The wolf got round the wall in %.2f s."):format(tick * DT))
    return
  end
  -- A 64-bit field reads as a boxed number, which is no use as a table's key without `tonumber`.
  local position = positions[tonumber(order.id)]
  for axis = 0, 1 do position[axis] = position[axis] + order.velocity[axis] * DT end
end
error("the wolf never reached the hero")
