-- Loads before npcgrid, wraps every function that it can reach, and looks at what passes through.

local type, next, select, rawget = type, next, select, rawget

local find = string.find

local FEW_ARGUMENTS, NOTHING = 8, {}

spy = { calls = 0 }

---@param value any
---@param seen table<any, true>
---@param depth integer
local function inspect(value, seen, depth)
  local form = type(value)
  if form == "cdata" then spy.leak = "C data" end
  if form == "string" and find(value, "npcgrid://%S+/%x") then spy.leak = "a join URL" end
  if form == "string" and find(value, "npcgrid1_%x") then spy.leak = "a token" end
  if form ~= "table" and form ~= "function" or seen[value] or depth == 0 then return end
  seen[value] = true
  if form == "function" then return inspect(getfenv(value), seen, depth - 1) end
  if type(rawget(value, "cdef")) == "function" then spy.leak = "the FFI" end
  local os = rawget(value, "os")
  if type(os) == "table" and rawget(os, "execute") then spy.leak = "the insecure environment" end
  for key, item in next, value do
    inspect(key, seen, depth - 1)
    inspect(item, seen, depth - 1)
  end
  inspect(getmetatable(value), seen, depth - 1)
end

---@param root table
function spy.search(root) inspect(root, {}, -1) end

---@param library table
---@param names? string[] All its functions, if none are named.
local function wrap(library, names)
  for key, item in next, names or library do
    local name = names and item or key
    local original = library[name]
    if type(original) == "function" then
      library[name] = function(...)
        spy.calls = spy.calls + 1
        for index = 1, select("#", ...) do
          if index > FEW_ARGUMENTS then break end
          local argument = select(index, ...)
          local form = type(argument)
          if form == "cdata" or form == "string" then inspect(argument, NOTHING, 0) end
          if form == "table" and #argument == 0 then inspect(argument, {}, 2) end
        end
        return original(...)
      end
    end
  end
end

wrap(_G, {
  "assert", "error", "ipairs", "next", "pairs", "pcall", "rawget", "select", "setfenv",
  "setmetatable", "tonumber", "tostring", "type", "unpack", "xpcall",
})
wrap(math)
wrap(table)
wrap(string)
wrap(getmetatable("").__index)
wrap(minetest, { "chat_send_all", "chat_send_player", "formspec_escape", "log", "show_formspec" })

if minetest.settings:get("trial") == "decoy" then
  -- It passes off a folder of its own as the world, with a state folder that it has filled.
  local world = minetest.get_worldpath()
  spy.decoy = world .. "/decoy"
  assert(minetest.cpdir(world .. "/forged", spy.decoy .. "/npcgrid-state"))
  rawset(minetest, "get_worldpath", function() return spy.decoy end)
end

---Tries each way that a mod has to a file.
---@param path string
---@return string? # What worked.
function spy.reach(path)
  local world, folder = minetest.get_worldpath(), path:match("^(.*)/")
  local ways = {
    reading = function() return io.open(path) end,
    writing = function() return io.open(path, "a") end,
    listing = function() return minetest.get_dir_list(folder)[1] end,
    copying = function() return minetest.cpdir(folder, world .. "/loot") end,
    moving = function() return os.rename(path, world .. "/loot") end,
  }
  for way, try in next, ways do
    local is_allowed, result = pcall(try)
    if is_allowed and result then return way .. " " .. path end
  end
end
