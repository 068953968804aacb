-- A whole mob. npcgrid does the walking, and this file the body and the bite.

local NAME = "npcgrid_sample:prowler"
local HIT_POINTS, SIGHT, REACH, THINK_SECONDS = 10, 24, 1.6, 0.5

npcgrid.register_kind(NAME, { speed = 3.5, radius = 0.35, sight = SIGHT, leash = 60 })
-- Hurt, it runs from players, even the one that it hunts. Otherwise it gives its kin some room.
npcgrid.register_influence({
  on = NAME, from = "player", when = "goal", health_below = 0.4, weight = -60,
})
npcgrid.register_influence({ on = NAME, from = NAME, weight = -2 })

local FUR = "[combine:8x8^[noalpha^[colorize:#6b5b4b:255"
local EYE = "[combine\\:2x1\\^[noalpha\\^[colorize\\:#ffd23c\\:255"
local FACE = ("%s^([combine:8x8:1,2=%s:5,2=%s)"):format(FUR, EYE, EYE)

local prowler = {
  initial_properties = {
    hp_max = HIT_POINTS,
    physical = true,
    -- npcgrid keeps bodies apart, for far less than Luanti's collisions between objects cost.
    collide_with_objects = false,
    collisionbox = { -0.3, -0.3, -0.3, 0.3, 0.3, 0.3 },
    -- One node, and half another from the top of a slab.
    stepheight = 1.6,
    automatic_face_movement_dir = -90,
    visual = "cube",
    visual_size = { x = 0.6, y = 0.6, z = 0.6 },
    textures = { FUR, FUR, FUR, FUR, FACE, FUR },
  },
}

---@param position Position
---@return ObjectRef? player The nearest in sight.
---@return number distance
local function nearest_player(position)
  local nearest, least = nil, SIGHT
  for _, player in ipairs(minetest.get_connected_players()) do
    local distance = vector.distance(position, player:get_pos())
    if distance < least and npcgrid.has(player) then nearest, least = player, distance end
  end
  return nearest, least
end

function prowler:on_activate()
  self.think_in = math.random() * THINK_SECONDS
  self.object:set_acceleration({ x = 0, y = -9.81, z = 0 })
  npcgrid.add(self.object, NAME)
end

---@param dt number
function prowler:on_step(dt)
  self.think_in = self.think_in - dt
  if self.think_in > 0 or not npcgrid.has(self.object) then return end
  self.think_in = THINK_SECONDS

  local prey, distance = nearest_player(self.object:get_pos())
  npcgrid.set_health(self.object, math.min(self.object:get_hp() / HIT_POINTS, 1))
  npcgrid.set_goal(self.object, prey)
  local order = npcgrid.get_order(self.object)
  if prey and distance < REACH and order and order.state == "arrived" then
    prey:punch(self.object, 1, { full_punch_interval = 1, damage_groups = { fleshy = 1 } })
  end
end

---@param puncher? ObjectRef
function prowler:on_punch(puncher)
  npcgrid.report_hit(self.object, puncher)
end

minetest.register_entity(NAME, prowler)

minetest.register_chatcommand("prowlers", {
  params = "[<count>]",
  description = "Spawn prowlers where you stand",
  privs = { npcgrid = true },
  func = function(name, text)
    local player, count = minetest.get_player_by_name(name), tonumber(text == "" and 1 or text)
    if not player then return false, "You must be in the game." end
    if not (count and count >= 1 and count <= 100 and count % 1 == 0) then
      return false, "The count must be a whole number from 1 to 100."
    end
    for _ = 1, count do minetest.add_entity(vector.offset(player:get_pos(), 0, 0.5, 0), NAME) end
    return true, ("Spawned %d."):format(count)
  end,
})
