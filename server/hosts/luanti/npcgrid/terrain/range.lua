-- Which mapblocks npcgrid needs: those round each member, each goal, and the way between the two.

local import = ...
local blocks, config, members = import("terrain/blocks"), import("config"), import("members")

local abs, floor, max, key_of = math.abs, math.floor, math.max, blocks.key_of

local REVIEW_SECONDS = 0.25
-- Ground that everyone has left is forgotten after this time.
local LIFE_SECONDS = 30
-- How far from a mob the way to its goal counts, in nodes.
local MAX_GOAL_DISTANCE = 512
-- In mapblocks.
local ACROSS, UP = config.range, math.ceil(config.range / 2)

---@class Anchor A node in a mapblock round which the ground is needed.
---@field x integer
---@field y integer
---@field z integer
---@field needed number When it last was.

local range = {}
local anchors ---@type table<number, Anchor> By mapblock.
local now, next_review = 0, 0

---Forgets every block, for a new server that knows no terrain.
function range.reset()
  anchors, next_review = {}, now
  blocks.reset()
end
range.reset()

---@param anchor Anchor
---@param visit fun(x: integer, y: integer, z: integer, distance: integer)
local function each_block_round(anchor, visit)
  for x = -ACROSS, ACROSS do
    for z = -ACROSS, ACROSS do
      for y = -UP, UP do
        visit(anchor.x + 16 * x, anchor.y + 16 * y, anchor.z + 16 * z, max(abs(x), abs(y), abs(z)))
      end
    end
  end
end

---@param x integer
---@param y integer
---@param z integer
local function need(x, y, z)
  local key = key_of(x, y, z)
  if not anchors[key] then
    anchors[key] = { x = x, y = y, z = z }
    each_block_round(anchors[key], blocks.claim)
  end
  anchors[key].needed = now
end

---@param member Member
local function need_way_of(member)
  local x, y, z = members.node_of(member)
  need(x, y, z)
  local to_x, to_y, to_z = members.goal_node_of(member)
  if not to_x then return end
  need(to_x, to_y, to_z)
  local dx, dy, dz = to_x - x, to_y - y, to_z - z
  local length = math.sqrt(dx * dx + dy * dy + dz * dz)
  for way = 16 * UP, math.min(length, MAX_GOAL_DISTANCE), 16 * UP do
    local share = way / length
    need(floor(x + dx * share), floor(y + dy * share), floor(z + dz * share))
  end
end

---@param dt number
function range.step(dt)
  -- A long step must not make ground look deserted.
  now = now + math.min(dt, REVIEW_SECONDS)
  if now < next_review then return end
  next_review = now + REVIEW_SECONDS
  for _, member in ipairs(members.by_slot) do
    if member then need_way_of(member) end
  end
  for key, anchor in pairs(anchors) do
    if now - anchor.needed > LIFE_SECONDS then
      anchors[key] = nil
      each_block_round(anchor, blocks.release)
    end
  end
end

return range
