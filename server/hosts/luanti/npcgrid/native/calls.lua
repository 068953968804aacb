-- The C ABI's conventions: codes, lists and constants.

local c = ... ---@type Native
local ffi, lib = c.ffi, c.lib

---Raises the library's own message if a call has failed.
---@param code integer
function c.check(code)
  if code ~= lib.NPCGRID_CODE_OK then c.error(ffi.string(lib.npcgrid_last_error()), 0) end
end

---Makes a call that fills a list, with as much room as it asks for.
---@param ctype string
---@param call fun(items: ffi.cdata*, capacity: integer, count: ffi.cdata*): integer
---@param convert fun(item: ffi.cdata*): table
---@return table[]
function c.list(ctype, call, convert)
  local count, items, code = ffi.new("size_t[1]"), nil, lib.NPCGRID_CODE_CAPACITY
  while code == lib.NPCGRID_CODE_CAPACITY do
    items = ffi.new(ctype .. "[?]", count[0] + 1)
    code = call(items, count[0] + 1, count)
  end
  c.check(code)
  local list = {}
  for index = 1, c.tonumber(count[0]) do list[index] = convert(items[index - 1]) end
  return list
end

-- A node is centred on its coordinates, and a voxel starts at them.
c.NODE_TO_CELL = 0.5
