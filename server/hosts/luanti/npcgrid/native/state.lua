-- The state folder, and the files in it that hold join URLs.
--
-- Every mod can read the world's folder and all mods' folders, and change any setting. It can also
-- have replaced the function that gave the world's path. So the folder's place comes from the
-- environment, and the world gives no more than its last name.

local c = ... ---@type Native
local ffi, C, gsub = c.ffi, c.ffi.C, c.gsub

ffi.cdef([[
  char *getenv(const char *name);
  char *realpath(const char *path, char *resolved);
  char *strerror(int number);
  int access(const char *path, int mode);
  int close(int file);
  int mkdir(const char *path, unsigned mode);
  int mkstemps(char *pattern, int suffix_length);
  int rename(const char *from, const char *to);
  int statx(int folder, const char *path, int flags, unsigned mask, void *status);
  int unlink(const char *path);
  size_t strlen(const char *text);
  ssize_t write(int file, const void *bytes, size_t count);
]])
local PATH_MAX, AT_FDCWD, STATX_MODE, EEXIST = 4096, -100, 2, 17
local OWNER_ONLY = 7 * 64

---@param is_done boolean Whether the last call to the system succeeded.
---@param action string
local function demand(is_done, action)
  if is_done then return end
  local cause = ffi.string(C.strerror(ffi.errno()))
  c.error("cannot " .. action .. ": " .. cause, 0)
end

---@param name string
---@return string?
local function variable(name)
  local value = C.getenv(name)
  return value ~= nil and value[0] ~= 0 and ffi.string(value) or nil
end

---@param path string
---@return string? # Nil if there is no such file.
local function real_path(path)
  local resolved = ffi.new("char[?]", PATH_MAX)
  return C.realpath(path, resolved) ~= nil and ffi.string(resolved) or nil
end

---@param path string
---@param folder? string
---@return string? # The rest of the path, if it is in the folder.
local function within(path, folder)
  return folder and c.sub(path, 1, #folder + 1) == folder .. "/" and c.sub(path, #folder + 2) or nil
end

---@param path string
---@return string
local function parent_of(path) return (gsub(path, "[^/]*/*$", "", 1)) end

---Makes a folder, and any above it, for this user alone.
---@param path string
local function make_folder(path)
  if path == "" or C.access(path, 0) == 0 then return end
  make_folder(parent_of(path))
  demand(C.mkdir(path, OWNER_ONLY) == 0 or ffi.errno() == EEXIST, "make " .. path)
end

---@param path string
---@return boolean
local function is_private(path)
  local status = ffi.new("struct { uint32_t before[7]; uint16_t mode; uint64_t after[28]; }")
  demand(C.statx(AT_FDCWD, path, 0, STATX_MODE, status) == 0, "look at " .. path)
  return status.mode % 512 == OWNER_ONLY
end

local world = real_path(c.world) or c.error("the world's folder is missing", 0)
local old_folder = world .. "/npcgrid-state"

local state = {}

---@return string
function state.folder()
  local folder = variable("NPCGRID_STATE_DIR")
  if not folder then
    local home = variable("HOME") or c.error("set HOME or NPCGRID_STATE_DIR for the server", 0)
    local name = within(world, real_path(home .. "/.minetest/worlds")) or world
    folder = home .. "/.minetest/npcgrid-state/" .. gsub(name, "/", "%%")
  end
  local nearest = c.sub(folder, 1, 1) == "/" and folder or "./" .. folder
  while nearest ~= "" and not real_path(nearest) do nearest = parent_of(nearest) end
  if within((real_path(nearest) or "") .. "/", world) then
    c.error("every mod could read " .. folder .. ": set NPCGRID_STATE_DIR outside the world", 0)
  end
  return folder
end

---@return boolean
function state.exists() return C.access(state.folder(), 0) == 0 end

---@return boolean # Whether the world itself has a state folder.
function state.is_in_world() return C.access(old_folder .. "/.", 0) == 0 end

---Moves the world's state folder to its place, in one step or not at all.
function state.move_from_world()
  local folder = state.folder()
  -- A mod cannot set a mode, and so cannot pass off a key and tickets of its own.
  if not is_private(old_folder) then
    c.error(old_folder .. " is not of mode 0700, so a mod may have made it: if it is yours, move it"
      .. " to " .. folder .. ", and otherwise remove it", 0)
  end
  -- Any mod could have read or chosen these.
  C.unlink(old_folder .. "/token")
  C.unlink(old_folder .. "/read-token")
  make_folder(parent_of(folder))
  -- It is never copied to another file system, which in a container may not last.
  demand(C.rename(real_path(old_folder), folder) == 0, "move " .. old_folder .. " to " .. folder
    .. " (move it by hand, or set NPCGRID_STATE_DIR)")
  -- It may have been a link.
  C.unlink(old_folder)
end

---Keeps a join URL in a new file that only the server's user can read.
---@param pattern string The file's path, for `mkstemps`.
---@param url ffi.cdata*
---@param revoke fun(url: ffi.cdata*) Ends the ticket, if its URL cannot be kept.
---@return string path
local function keep_url(pattern, url, revoke)
  local path = ffi.new("char[?]", #pattern + 1, pattern)
  local file, length = C.mkstemps(path, #".url"), C.strlen(url)
  local is_kept = file >= 0 and C.write(file, url, length) == length and C.write(file, "\n", 1) == 1
  local cause = ffi.errno()
  if file >= 0 then C.close(file) end
  if not is_kept then
    if file >= 0 then C.unlink(path) end
    revoke(url)
    ffi.errno(cause)
  end
  demand(is_kept, "write a file in " .. parent_of(pattern))
  return ffi.string(path)
end

---Makes the folder for a join URL, before its ticket is minted.
---@param name string The ticket's.
---@return fun(url: ffi.cdata*, revoke: fun(url: ffi.cdata*)): string # As `keep_url`.
function c.prepare_invitation(name)
  local folder = state.folder() .. "/invitations"
  make_folder(folder)
  local pattern = folder .. "/" .. gsub(c.sub(name, 1, 64), "[^0-9A-Za-z_-]", "_") .. "-XXXXXX.url"
  return function(url, revoke) return keep_url(pattern, url, revoke) end
end

return state
