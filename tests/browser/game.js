// A game that drives a real `npcgrid-server` over HTTP. Its entities stand still until moved.

import assert from "node:assert/strict";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { start } from "./rig.js";

const settings = (unit) => `
world.unit = ${unit}
grid.placement = "grid"
kinds.wolf = { role = "npc" }
kinds.hero = { role = "player" }
kinds.bone = { role = "item" }
influence = [{ on = "wolf", from = "bone", weight = 20.0, decay = 2.0 }]
`;

export class Game {
  #programs = [];
  #ticking = null;

  /** A server that lasts as long as the test `t`, with `more` settings and their `files`, of which one may be its `map`. It may take over the state of the one that it is `like`. */
  static async start(t, { unit = 1, token = null, http = "127.0.0.1:0", more = "", files = {}, map = null, like = null } = {}) {
    const game = new Game();
    const folder = await mkdtemp(join(tmpdir(), "npcgrid-browser-"));
    t.after(() => game.stop().then(() => rm(folder, { recursive: true })));
    const [config, state] = [join(folder, "npcgrid.toml"), like?.state ?? join(folder, "state")];
    game.state = state;
    await writeFile(config, settings(unit) + more);
    for (const [name, bytes] of Object.entries(files)) await writeFile(join(folder, name), bytes);
    const flags = ["--config", config, "--state-dir", state, "--listen", "127.0.0.1:0", "--http", http];
    if (map) flags.push("--map", join(folder, map));
    const server = start("npcgrid-server", ["run", ...flags], { NPCGRID_TOKEN: token ?? undefined });
    game.#programs.push(server);
    [, game.address] = await server.prints(/serving HTTP.*?(127\.0\.0\.1:\d+)\s/);
    const kept = async (name) => (await readFile(join(state, name), "utf8")).trim();
    game.token = token ?? (await kept("token"));
    game.url = `http://${game.address}/`;
    game.link = `${game.url}#token=${await kept("read-token")}`;
    return game;
  }

  /** Sends JSON, in which a BigInt is written as a number. */
  async send(path, json, method = "POST") {
    const marked = JSON.stringify(json, (_, it) => (typeof it === "bigint" ? `#${it}#` : it));
    const headers = { "Content-Type": "application/json", Authorization: `Bearer ${this.token}` };
    const body = marked.replace(/"#(\d+)#"/g, "$1");
    const response = await fetch(this.url + path, { method, headers, body });
    const text = await response.text();
    assert.ok(response.ok, text);
    return text && JSON.parse(text);
  }

  tick(changes = {}) {
    return this.send("v1/tick", { dt: 0.05, ...changes });
  }

  async hire(name) {
    const { url } = await this.send("v1/invites", { name, trusted: true });
    this.#programs.push(start("npcgrid-worker", [], { NPCGRID_URL: url }));
  }

  play() {
    const ticking = (this.#ticking = { isOn: true });
    ticking.done = (async () => {
      while (ticking.isOn) await Promise.all([this.tick(), sleep(50)]);
    })();
  }

  async pause() {
    if (this.#ticking) this.#ticking.isOn = false;
    await this.#ticking?.done;
  }

  async stop() {
    await this.pause().finally(() => Promise.all(this.#programs.splice(0).map((it) => it.stop())));
  }
}
