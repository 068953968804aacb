-- Players are of the kind "player" for as long as they are in the game and alive.

local import = ...
local log, members, native = import("log"), import("members"), import("native")
local registry = import("registry")

---@param player ObjectRef
local function leave(player)
  if members.by_object[player] then members.remove(members.by_object[player]) end
end

---@param player ObjectRef
local function follow_health(player)
  local points = player:get_hp()
  if points <= 0 or native.failure then return leave(player) end
  local member = members.by_object[player] or members.add(player, registry.kinds.player)
  members.set(member, "health", math.min(points / math.max(player:get_properties().hp_max, 1), 1))
end

local follow_later = log.guarded("a player's health", function(name)
  local player = minetest.get_player_by_name(name)
  if player then follow_health(player) end
end)

minetest.register_on_joinplayer(log.guarded("a player's joining", follow_health))
minetest.register_on_leaveplayer(log.guarded("a player's leaving", leave))
minetest.register_on_player_hpchange(log.guarded("a player's health", function(player, _, reason)
  local victim, attacker = members.by_object[player], members.by_object[reason and reason.object]
  if victim and attacker and victim ~= attacker then members.set(victim, "attacker", attacker) end
  -- The change is yet to be made.
  minetest.after(0, follow_later, player:get_player_name())
end))
minetest.register_on_respawnplayer(log.guarded("a player's respawning", function(player)
  minetest.after(0, follow_later, player:get_player_name())
end))
