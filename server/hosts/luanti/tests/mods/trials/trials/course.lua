-- Workers' routes take mobs through a walled course, and through it again once it is rebuilt.

local kit = ...

return function()
  local mobs, bait = kit.course(), stage.spawn("bait", kit.EAST.x, kit.EAST.z)
  stage.hire_workers("volunteer")
  kit.send(mobs, bait)
  kit.await_routes("the last door", mobs, kit.DOORS[3])
  kit.await_arrival("the mobs to cross the course", mobs, kit.EAST)
  assert(kit.order(mobs[1]).target == bait, "the order does not name its target")

  -- The far door is moved once the mobs have set off for it, and no callback tells of it.
  kit.send(mobs, kit.WEST)
  kit.await_routes("the first door", mobs, kit.DOORS[1])
  stage.await("the mobs to set off", function() return mobs[1]:get_pos().x < kit.DOORS[3].x end)
  local door = vector.new(kit.DOORS[1].x, 4, 5)
  kit.wall(door)
  kit.await_routes("the rebuilt course", mobs, door)
  kit.await_arrival("the mobs to cross the rebuilt course", mobs, kit.WEST)
end
