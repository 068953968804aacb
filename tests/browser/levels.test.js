// Grounds, links and storeys, against a real server. What is on the map is read from its pixels.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { Game } from "./game.js";
import { launch, open, pixels, shows, until } from "./rig.js";

const browser = await launch();
after(() => browser.close());

async function watch(t, url, options) {
  const page = await open(browser, url, options);
  t.after(() => page.close().then(() => assert.deepEqual(page.faults, [])));
  return page;
}

/** What is on another storey is fainter than this. */
const OPAQUE = 128;
const find = (page, id, colour) => until(() => pixels.find(page, id, colour, OPAQUE));
const lacks = (page, id, colour) => until(async () => !(await pixels.find(page, id, colour, OPAQUE)));

/** An OBJ file of rectangles, each with its edges and the height of a point. */
function obj(rectangles) {
  const lines = rectangles.flatMap(([west, north, east, south, height]) => {
    const corners = [[west, north], [west, south], [east, south], [east, north]];
    return [...corners.map(([x, z]) => `v ${x} ${height(x, z)} ${z}`), "f -4 -3 -2 -1"];
  });
  return `${lines.join("\n")}\n`;
}

/** A yard, with a ramp up to a deck over its north-east corner. */
const YARD = obj([[0, 0, 40, 30, () => 0], [10, 0, 20, 4, (x) => 0.4 * (x - 10)], [20, 0, 40, 12, () => 4]]);
const onMesh = (t, mesh) => Game.start(t, { more: "world.cell = 0.25", files: { "level.obj": mesh }, map: "level.obj" });

test("it draws and names grounds, doors and links, in cells of half a metre", async (t) => {
  const more = `world.cell = 0.5
    grounds."<b>moat</b>" = { symbol = "~", cost = 6 }
    grounds.gate = { symbol = "+", door = true }`;
  const game = await Game.start(t, { more });
  const rows = Array.from({ length: 40 }, (_, y) => `${".".repeat(20)}${"~".repeat(8)}${".".repeat(32)}${y < 4 ? "++" : "##"}${".".repeat(18)}`);
  await game.send("v1/terrain/0", { rows }, "PUT");
  await game.send("v1/links/7", { from: { layer: 0, pos: [5, 5] }, to: { layer: 0, pos: [25, 5] } }, "PUT");
  await game.tick({ spawn: [{ id: 1, kind: "bone", pos: [12, 10] }] });
  const page = await watch(t, game.link);
  await shows(page, "#centre", "20.0, 10.0");
  await shows(page, "#terrain", "<b>moat</b>gate, shutgate, openLink");
  assert.ok(await page.locator("#storeys").isHidden());
  const [moat, bone] = [await find(page, "#ground", "ground-0"), await find(page, "#map", "item")];
  assert.ok(Math.hypot(moat.x - bone.x, moat.y - bone.y) < 4, "the bone is in the middle of the moat");

  await find(page, "#ground", "door-shut");
  await game.send("v1/terrain/0/door", { pos: [30.5, 1], open: true });
  await find(page, "#ground", "door-open");
  await lacks(page, "#ground", "door-shut");

  await find(page, "#ground", "link");
  await game.send("v1/links/7", { on: false }, "PATCH");
  await shows(page, "#terrain", "Link, off");
  await find(page, "#ground", "link-off");
  await lacks(page, "#ground", "link");

  await page.evaluate(() => {
    globalThis.labels = new Set();
    CanvasRenderingContext2D.prototype.fillText = (text) => globalThis.labels.add(text);
  });
  await game.send("v1/links/8", { from: { layer: 0, pos: [5, 15] }, to: { layer: 3, pos: [1, 1] } }, "PUT");
  await page.waitForFunction(() => globalThis.labels.has("to layer 3"));
  await page.getByLabel("Layer").selectOption("3");
  await page.waitForFunction(() => globalThis.labels.has("from layer 0"));
});

test("it shows one storey at a time, by keys and by touch", async (t) => {
  const game = await onMesh(t, YARD);
  await game.tick({ spawn: [{ id: 1, kind: "bone", pos: [30, 0, 6] }, { id: 2, kind: "hero", pos: [30, 4, 6] }] });
  const page = await watch(t, game.link, { hasTouch: true });
  const expectStorey = async (storey, shown, hidden) => {
    await shows(page, "#storey", `${storey}/2`);
    await find(page, "#map", shown);
    await lacks(page, "#map", hidden);
  };
  await expectStorey(1, "item", "player");
  await lacks(page, "#ground", "below");
  const yard = await find(page, "#ground", "floor");

  await page.keyboard.press("PageUp");
  await expectStorey(2, "player", "item");
  await find(page, "#ground", "cliff");
  await find(page, "#ground", "below");
  const [deck, hero] = [await find(page, "#ground", "floor"), await find(page, "#map", "player")];
  assert.ok(deck.count < yard.count / 3 && Math.hypot(deck.x - hero.x, deck.y - hero.y) < 8);

  await page.getByRole("button", { name: "One storey down" }).tap();
  await expectStorey(1, "item", "player");
});

test("it goes up and down with the NPC that it follows", async (t) => {
  const game = await onMesh(t, YARD);
  await game.tick({ spawn: [{ id: 1, kind: "wolf", pos: [30, 4, 6] }] });
  const page = await watch(t, `${game.link}&npc=1`);
  await shows(page, "#storey", "2/2");
  await shows(page, "#npc", /Height\s*4\.0/);
  await game.tick({ update: [{ id: 1, pos: [30, 0, 6] }] });
  await shows(page, "#storey", "1/2");
});

test("hills are one storey, however high", async (t) => {
  const height = (x, z) => 15 * Math.sin(x / 30) + 4 * Math.cos(z / 12);
  const squares = Array.from({ length: 900 }, (_, at) => [4 * (at % 30), 4 * Math.floor(at / 30)]);
  const game = await onMesh(t, obj(squares.map(([x, z]) => [x, z, x + 4, z + 4, height])));
  const at = (x, z) => [x, height(x, z), z];
  await game.tick({ spawn: [{ id: 1, kind: "bone", pos: at(48, 4) }, { id: 2, kind: "hero", pos: at(116, 36) }] });
  const page = await watch(t, game.link);
  await shows(page, "#centre", "60.0, 60.0");
  await find(page, "#map", "item");
  await find(page, "#map", "player");
  assert.ok(await page.locator("#storeys").isHidden());
  assert.equal(await pixels.find(page, "#ground", "cliff"), null);
});
