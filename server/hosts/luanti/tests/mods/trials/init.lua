-- Plays the trial that the setting `trial` names.

local folder = minetest.get_modpath("trials")

npcgrid.register_kind("runner", { speed = 8, radius = 0.35 })
npcgrid.register_kind("bait", { role = "item" })
npcgrid.register_influence({ on = "runner", from = "runner", weight = -1 })

local kit = dofile(folder .. "/kit.lua")
local file = ("%s/trials/%s.lua"):format(folder, minetest.settings:get("trial"))
stage.play(assert(loadfile(file))(kit))
