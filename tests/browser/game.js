// A game that drives a real `npcgrid-server` over HTTP. Its entities stand still until moved.

import assert from "node:assert/strict";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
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

  /** A server that lasts as long as the test `t`, with `more` settings. */
  static async start(t, { unit = 1, token = null, http = "127.0.0.1:0", more = "" } = {}) {
    const game = Object.assign(new Game(), { token });
    const folder = await mkdtemp(join(tmpdir(), "npcgrid-browser-"));
    t.after(() => game.stop().then(() => rm(folder, { recursive: true })));
    const [config, state] = ["npcgrid.toml", "state"].map((name) => join(folder, name));
    await writeFile(config, settings(unit) + more);
    const flags = ["--config", config, "--state-dir", state, "--listen", "127.0.0.1:0", "--http", http];
    const server = start("npcgrid-server", ["run", ...flags], { NPCGRID_TOKEN: token ?? undefined });
    game.#programs.push(server);
    [, game.address] = await server.prints(/serving HTTP.*?(127\.0\.0\.1:\d+)\s/);
    game.url = `http://${game.address}/`;
    return game;
  }

  /** Sends JSON, in which a BigInt is written as a number. */
  async send(path, json, method = "POST") {
    const marked = JSON.stringify(json, (_, it) => (typeof it === "bigint" ? `#${it}#` : it));
    const headers = { "Content-Type": "application/json" };
    if (this.token) headers.Authorization = `Bearer ${this.token}`;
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
    this.#programs.push(start("npcgrid-worker", [url]));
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
