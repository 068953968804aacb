-- An owner who has not trusted the mod is told so, and has a server all the same.

return function()
  stage.field(16, 16)
  local prowler = minetest.add_entity(vector.new(8, 4, 8), "npcgrid_sample:prowler")
  stage.wait(20)
  assert(not npcgrid.has(prowler), "a mob was added")
  local is_done, reply = stage.command("invite bob")
  assert(not is_done and reply:find("secure.trusted_mods", 1, true), reply)
end
