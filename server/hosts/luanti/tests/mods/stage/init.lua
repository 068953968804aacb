-- What trials and the benchmark share: a script that runs across steps, scenery and plain mobs.

stage = {}

-- Patience is counted in steps, so a busy machine gives a trial more time and not less.
local PATIENCE_STEPS = 900

minetest.register_node("stage:stone", { groups = { dig_immediate = 3 } })
minetest.register_node("stage:snow", {
  drawtype = "nodebox", node_box = { type = "fixed", fixed = { -0.5, -0.5, -0.5, 0.5, -0.3, 0.5 } },
})
for name, damage in pairs({ water = 0, lava = 4 }) do
  local node = "stage:" .. name
  minetest.register_node(node, {
    walkable = false, damage_per_second = damage, liquidtype = "source", liquid_range = 0,
    liquid_alternative_source = node, liquid_alternative_flowing = node,
  })
end

minetest.register_entity("stage:body", {
  initial_properties = {
    physical = true, collide_with_objects = false, stepheight = 1.6,
    collisionbox = { -0.3, -0.5, -0.3, 0.3, 0.7, 0.3 },
  },
  on_activate = function(self, kind)
    self.kind = kind
    self.object:set_acceleration({ x = 0, y = -20, z = 0 })
    if kind ~= "" then npcgrid.add(self.object, kind) end
  end,
  get_staticdata = function(self) return self.kind end,
})

---Asks the program that runs the server to do something.
---@param verb string
---@param argument? string
function stage.ask(verb, argument)
  minetest.log("action", ("[stage] %s %s"):format(verb, (argument or ""):gsub("\n", " ")))
end

---@param steps integer
function stage.wait(steps)
  for _ = 1, steps do coroutine.yield() end
end

---@generic T
---@param what string
---@param condition fun(): T?
---@param steps? integer
---@return T
function stage.await(what, condition, steps)
  for _ = 1, steps or PATIENCE_STEPS do
    local result = condition()
    if result then return result end
    coroutine.yield()
  end
  error("waited in vain for " .. what, 0)
end

---Runs a script, one `yield` for each step, and then shuts the server down.
---@param script fun(): string? Gives the verdict, if that is not "pass".
function stage.play(script)
  local thread = coroutine.create(script)
  minetest.register_globalstep(function()
    if coroutine.status(thread) == "dead" then return end
    local is_sound, result = coroutine.resume(thread)
    if coroutine.status(thread) ~= "dead" then return end
    if is_sound then stage.ask(result or "pass") else stage.ask("fail", tostring(result)) end
    minetest.request_shutdown()
  end)
end

---Fills a box with a VoxelManip, which runs no callback.
---@param node string
---@param box integer[] The least x, y and z, and then the greatest.
function stage.fill(node, box)
  local low, high = vector.new(unpack(box, 1, 3)), vector.new(unpack(box, 4, 6))
  local voxels = minetest.get_voxel_manip(low, high)
  local first, last = voxels:get_emerged_area()
  local data, id = voxels:get_data(), minetest.get_content_id(node)
  for index in VoxelArea:new({ MinEdge = first, MaxEdge = last }):iterp(low, high) do
    data[index] = id
  end
  voxels:set_data(data)
  voxels:write_to_map(false)
end

---Loads and activates mapblocks, or lets them go.
---@param area integer[] The least x and z, and then the greatest.
---@param is_held boolean
---@param y? integer
function stage.hold(area, is_held, y)
  local corners = {}
  for x = area[1], area[3], 16 do
    for z = area[2], area[4], 16 do corners[#corners + 1] = vector.new(x, y or 0, z) end
  end
  for _, corner in ipairs(corners) do
    (is_held and minetest.forceload_block or minetest.forceload_free_block)(corner, true)
  end
  for _, corner in ipairs(corners) do
    stage.await("a block to change its state", function()
      return minetest.compare_block_status(corner, "active") == is_held
    end)
  end
end

---@param low Position
---@param high Position
function stage.emerge(low, high)
  local is_made = false
  minetest.emerge_area(low, high, function(_, _, left) is_made = left == 0 end)
  stage.await("the land to be made", function() return is_made end)
end

---Makes an active field whose mobs walk at a height of 4, with a wall round it.
---@param width integer A multiple of 16.
---@param depth integer
function stage.field(width, depth)
  stage.emerge(vector.zero(), vector.new(width - 1, 15, depth - 1))
  stage.fill("stage:stone", { 0, 0, 0, width - 1, 12, depth - 1 })
  stage.fill("air", { 1, 4, 1, width - 2, 12, depth - 2 })
  stage.hold({ 0, 0, width - 1, depth - 1 }, true)
end

---@param kind string Empty for a body that npcgrid does not know.
---@param x number
---@param z number
---@param y? number
---@return ObjectRef
function stage.spawn(kind, x, z, y)
  return assert(minetest.add_entity(vector.new(x, y or 4, z), "stage:body", kind))
end

local replies, sent = {}, 0 ---@type table<string, string>, integer By caller.
local chat_send_player = minetest.chat_send_player
rawset(minetest, "chat_send_player", function(name, text)
  replies[name] = text
  return chat_send_player(name, text)
end)

---Gives the chat command, as a caller of its own.
---@param line string
---@return fun(): string? # Gives the reply, once there is one.
---@return boolean is_accepted
function stage.send(line)
  sent = sent + 1
  local caller = "owner" .. sent
  local is_accepted, reply = minetest.registered_chatcommands.npcgrid.func(caller, line)
  return function() return reply or replies[caller] end, is_accepted
end

---@param line string
---@return boolean is_done
---@return string reply
function stage.command(line)
  local get_reply, is_accepted = stage.send(line)
  local reply = stage.await("a reply to " .. line, get_reply)
  return is_accepted and not reply:find("^Error: "), reply
end

---@param reply string To an invitation.
---@return string path Of the file with the join URL.
function stage.invitation_in(reply) return (assert(reply:match("\n([^\n]+%.url)\n"), reply)) end

---@param terms string
---@return string path Of the file with the join URL.
function stage.invite(terms)
  return stage.invitation_in(select(2, stage.command("invite " .. terms)))
end

---Has two workers join, which is enough for a vote.
---@param prefix string
function stage.hire_workers(prefix)
  for number = 1, 2 do
    stage.ask("worker", stage.invite(prefix .. number))
  end
  stage.await("two workers", function()
    local count = 0
    for _, worker in ipairs(npcgrid.status().workers) do
      if worker.name:sub(1, -2) == prefix then count = count + 1 end
    end
    return count == 2
  end)
end
