"""Faults to plant in a copy of the mod, each with the failure that must follow."""

from dataclasses import dataclass
from pathlib import Path


@dataclass
class Fault:
    trial: str
    name: str
    file: str
    sound: str
    faulty: str
    symptom: str

    def plant(self, mods: Path) -> None:
        path = mods / "npcgrid" / self.file
        text = path.read_text()
        if text.count(self.sound) != 1:
            raise SystemExit(f"error: {self.file} does not have exactly one {self.sound!r}")
        path.write_text(text.replace(self.sound, self.faulty))


# fmt: off
FAULTS = [
    Fault("course", "the server advises itself", "registry.lua",
          ".. owners_part() ..", "..", "a worker's route"),
    Fault("course", "walls are not reported", "native/terrain.lua",
          "VOXELS[cells[index]] end", "VOXELS[index % 256 < 64 and 3 or 1] end", "a worker's route"),
    Fault("course", "orders are not applied", "runner.lua",
          "  bodies.steer(dt)\n", "", "cross the course"),
    Fault("course", "blocks are never read again", "terrain/blocks.lua",
          "local classes = read(block.origin)", "local classes = block.is_read and block.classes or read(block.origin)", "the rebuilt course"),
    Fault("outage", "mobs freeze without advice", "native/tick.lua",
          "order.velocity[1], row\n",
          "order.velocity[1], row\nif order.source == lib.NPCGRID_SOURCE_FALLBACK then "
          "wish_x[slot], wish_z[slot] = 0, 0 end\n", "with no workers"),
    Fault("chat", "anyone may invite", "chat.lua",
          "privs = { npcgrid = true },", "", "privilege"),
    Fault("chat", "tickets are not stored", "native/server.lua",
          "fields.state_dir = c.state.folder()", "", "after the restart"),
    Fault("chat", "the join URL is said in chat", "native/state.lua",
          "return ffi.string(path)", 'return ffi.string(path) .. "\\n" .. ffi.string(url)', "leaks"),
    Fault("tickets", "a step waits for the folder", "runner.lua",
          "  pending.poll()\n", "  pending.finish()\n", "waited for the lock"),
    Fault("tickets", "a shutdown drops what is under way", "pending.lua",
          "  native.tickets.wait()\n", "", "lost at the shutdown"),
    Fault("privacy", "a name in other letter case is another player", "chat.lua",
          "player = player or account_of(name)", "", "own workers"),
    Fault("migration", "the folder is left in the world", "runner.lua",
          "  state.move_from_world()\n", "", "is lost"),
    Fault("migration", "a lost folder is replaced in silence", "runner.lua",
          "if has_state then state.require() end", "", "without a word"),
    Fault("decoy", "any folder is taken on", "native/state.lua",
          "if not is_private(old_folder) then", "if false then", "forged"),
    Fault("stalls", "every version has the old limit", "bodies.lua",
          "0.5 or 2.5", "0.5 or 0.5", "the wrong limit"),
    Fault("sandbox", "the dashboard has no token", "native/server.lua",
          "address, token, port", "address, nil, port", "to anyone"),
    Fault("sandbox", "the state folder is in the world", "native/state.lua",
          "  return folder\n", '  return world .. "/state"\n', "leak"),
    Fault("sandbox", "the join URL passes through Lua", "native/state.lua",
          "return ffi.string(path)", "local _ = ffi.string(url):len() return ffi.string(path)", "a join URL"),
    Fault("sandbox", "settings may name files", "native/server.lua",
          "options.settings = fields.settings",
          'if c.server then options.settings_file = c.world .. "/npcgrid.merged.toml" '
          "else options.settings = fields.settings end", "leak"),
    Fault("digging", "digging is not followed", "terrain/blocks.lua",
          "minetest.register_on_dignode(on_node)", "", "dug"),
    Fault("digging", "building is not followed", "terrain/blocks.lua",
          "minetest.register_on_placenode(on_node)", "", "built"),
    Fault("voxels", "lava is taken for air", "terrain/nodes.lua",
          "return nodes.BARRIER", "return nodes.AIR", "lava"),
    Fault("voxels", "deep water is walked into", "terrain/nodes.lua",
          "and nodes.AIR or nodes.WATER", "and nodes.AIR or nodes.AIR", "deep water"),
    Fault("voxels", "snow is taken for a whole node", "terrain/nodes.lua",
          "is_thin(definition) and", "false and", "the hill"),
    Fault("voxels", "heights are not reported", "native/tick.lua",
          "ids[slot], y[slot] + SHIFT", "ids[slot], 4", "waited in vain"),
    Fault("voxels", "there are no drops", "runner.lua",
          "drops.offer(member)", "", "ledge"),
    Fault("hills", "no step leads up", "registry.lua",
          "climb = 1", "climb = 0", "cross the hills"),
    Fault("unloading", "reading a block loads it", "terrain/blocks.lua",
          "if not minetest.get_node_or_nil(origin) then return UNLOADED end", "", "unloaded"),
    Fault("unloading", "deactivated mobs stay", "runner.lua",
          "members.remove(members.by_slot[slot]) end", "end", "deactivated"),
    Fault("vanishing", "a mob that never spawned is despawned", "members.lua",
          "if member.is_announced then native", "if true then native", "no entity with id"),
    Fault("vanishing", "a goal outlives its entity", "members.lua",
          "goal.target.is_gone then goal = nil", "false then goal = nil", "no entity with id"),
    Fault("players", "the dead are hunted", "players.lua",
          "points <= 0 or ", "", "dead"),
    Fault("players", "joining is missed", "players.lua",
          'joining", follow_health', 'joining", leave', "join"),
    Fault("rules", "tags are not reported", "members.lua",
          "native.tick.tag(member.id, tag, is_set)", "", "armed"),
    Fault("rules", "health is not reported", "members.lua",
          "native.tick.health(member.id, member.health)", "", "hurt"),
    Fault("rules", "hits are not reported", "members.lua",
          "native.tick.attack(member.id, attacker.id)", "", "attacker"),
    Fault("sandbox", "C data passes through a global", "init.lua",
          "tonumber = insecure.tonumber", "tonumber = tonumber", "leak"),
    Fault("sandbox", "the FFI is exported", "init.lua",
          '  run("calls")\n', '  run("calls") minetest.ffi = ffi\n', "leak"),
    Fault("mishaps", "errors escape", "log.lua",
          "pcall(action, ...)", "true, action(...)", "the server stopped"),
    Fault("mishaps", "a step of minutes is passed on", "runner.lua",
          "math.min(dt, MAX_DT_SECONDS)", "dt", "long step"),
    Fault("mishaps", "mobs run on after a fault", "runner.lua",
          "  bodies.halt()\n", "", "stand still"),
    Fault("untrusted", "a missing library is fatal", "init.lua",
          "if insecure then", "if true then", "the server stopped"),
]
# fmt: on
