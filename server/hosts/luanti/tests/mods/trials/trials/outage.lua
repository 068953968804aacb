-- Mobs keep moving when every worker dies, and are advised again when others join.

local kit = ...

return function()
  local mobs = kit.course()
  stage.hire_workers("early")
  kit.send(mobs, kit.EAST)
  kit.await_routes("the last door", mobs, kit.DOORS[3])
  stage.ask("stop-workers")
  kit.await_arrival("the mobs to finish the course with no workers", mobs, kit.EAST)

  kit.await_each("the advice to go stale with no workers", mobs, function(mob)
    return kit.order(mob).source == "fallback"
  end)
  local jobs = npcgrid.status().jobs
  for _, z in ipairs({ 5, 27 }) do
    local goal = vector.new(kit.EAST.x, 4, z)
    kit.send(mobs, goal)
    kit.await_arrival("the mobs to reach a new goal with no workers", mobs, goal)
  end
  local later = npcgrid.status().jobs
  assert(later.worker == jobs.worker and later["local"] == 0, "advice came during the outage")

  stage.hire_workers("late")
  kit.send(mobs, kit.WEST)
  kit.await_routes("the first door", mobs, kit.DOORS[1])
end
