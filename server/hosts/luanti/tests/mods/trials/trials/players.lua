-- The sample mob hunts a real client, which dies, comes back and leaves.

local kit = ...

return function()
  stage.field(32, 16)
  local player = kit.visit("alice", vector.new(4, 3.5, 8))
  minetest.set_player_privs("alice", { shout = true, npcgrid = true })
  kit.say("/prowlers 1000", "from 1 to 100")
  kit.say("/prowlers", "Spawned 1")
  player:set_pos(vector.new(16, 3.5, 8))
  local prowler = minetest.get_objects_inside_radius(vector.new(4, 4, 8), 4)[1]
  stage.await("the prowler to come and bite", function()
    return prowler:get_pos().x > 14 and player:get_hp() < 20
  end)

  prowler:set_hp(2)
  stage.await("the hurt prowler to run", function()
    return vector.distance(prowler:get_pos(), player:get_pos()) > 5
  end)

  prowler:set_hp(10)
  player:set_hp(0)
  stage.await("the dead player to be dropped", function() return not npcgrid.has(player) end)
  player:respawn()
  stage.await("the player to be back", function() return npcgrid.status().entities == 2 end)
  player:set_pos(vector.new(16, 3.5, 8))
  stage.await("a new hunt", function() return kit.order(prowler).target == player end)

  stage.ask("leave")
  stage.await("the player to leave", function() return npcgrid.status().entities == 1 end)
  assert(not kit.order(prowler).target, "the prowler hunts a player who has left")
end
