-- The mod's keys in minetest.conf. Their defaults and ranges are those of settingtypes.txt.

local import = ...
local log = import("log")

---@class Config
---@field listen string
---@field monitor string
---@field headroom integer
---@field max_drop integer
---@field range integer
---@field survey_budget integer
---@field rescan_rate integer
---@field look_interval integer
local config = {}

---@param key string
---@param terms string The default, the least and the most.
---@return integer
local function whole_number(key, terms)
  local default, least, most = terms:match("^(%d+) (%d+) (%d+)$")
  local text = minetest.settings:get(key) or default
  local value = tonumber(text)
  if value and value % 1 == 0 and value >= tonumber(least) and value <= tonumber(most) then
    return value
  end
  log.error(("%s must be a whole number from %s to %s, not %q: using %s")
    :format(key, least, most, text, default))
  return tonumber(default)
end

for line in io.lines(minetest.get_modpath("npcgrid") .. "/settingtypes.txt") do
  local key, name, form, terms = line:match("^(npcgrid_(%S+)) %b() (%a+) ?(.-)%s*$")
  if form == "int" then
    config[name] = whole_number(key, terms)
  elseif form == "string" then
    config[name] = minetest.settings:get(key) or terms
  end
end

return config
