-- Sees that a world is never parted from its tickets and bans without a word.
--
-- The state folder is outside the world. In the world, a note of the same name says where.

local import = ...
local log, native = import("log"), import("native")

local NOTE = minetest.get_worldpath() .. "/npcgrid-state"

local state = {}

---Leaves the note. It also keeps `npcgrid-server` from making a state folder in its place.
function state.leave_note()
  if native.state.is_in_world() then return end
  local text = "This world's key, tickets and bans for npcgrid are in\n%s\n"
  if not minetest.safe_file_write(NOTE, text:format(native.state.folder())) then
    log.error(NOTE .. " cannot be written")
  end
end

---Takes any state folder out of the world.
function state.move_from_world()
  if not native.state.is_in_world() then return end
  local folder = native.state.folder()
  if native.state.exists() then
    return log.error(("%s is not used, since there is %s. Every mod can read it: remove it.")
      :format(NOTE, folder))
  end
  native.state.move_from_world()
  state.leave_note()
  log.action(("moved %s to %s, where other mods cannot read it"):format(NOTE, folder))
end

---Raises if the world has had a state folder that is not there now, as after a renaming.
function state.require()
  local note = not native.state.exists() and io.open(NOTE)
  if not note then return end
  note:close()
  error(("there is no %s. Move the folder that the file %s names there, or remove that file to"
    .. " start with a new key, no tickets and no bans."):format(native.state.folder(), NOTE), 0)
end

return state
