std = "luajit"
max_line_length = 100
read_globals = { "minetest", "npcgrid", "vector", table = { fields = { "indexof" } } }

-- Any mod can replace a global, so code that holds C data uses none.
files["npcgrid/native"] = { std = "none", new_read_globals = {} }
files["npcgrid/init.lua"] = { globals = { "npcgrid" } }
files["tests/mods"] = { read_globals = { "stage", "spy", "PcgRandom", "VoxelArea" } }
files["tests/mods/stage"] = { globals = { "stage" } }
files["tests/mods/spy"] = { globals = { "spy" } }
