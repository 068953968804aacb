// The page against a real server. What is on the map is read from its pixels.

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

const find = (page, colour) => until(() => pixels.find(page, "#map", colour));
const isNear = (a, b, slack = 1.5) => a && Math.hypot(a.x - b.x, a.y - b.y) <= slack;
const reaches = (page, colour, place) =>
  until(async () => isNear(await pixels.find(page, "#map", colour), place));

/** A wolf, a bone 12 m east of it, and a hero 8 m south of the bone. */
function cast([x, y], unit = 1, id = 1) {
  const at = (east, south) => [(x + east) * unit, (y + south) * unit];
  const spawn = [
    { id, kind: "wolf", pos: at(0, 0) },
    { id: 2, kind: "bone", pos: at(12, 0) },
    { id: 3, kind: "hero", pos: at(12, 8) },
  ];
  return { spawn, goals: [{ id, entity: 3 }] };
}

test("it says why nothing is offloaded, until a worker named <script> joins", async (t) => {
  const game = await Game.start(t);
  const page = await watch(t, game.link);
  await shows(page, "#notice", "has not ticked");
  await game.tick(cast([0, 0]));
  game.play();
  await shows(page, "#hindrance", "Nothing is offloaded: no worker is connected");
  await shows(page, "#share-fallback", "100%");
  await find(page, "fallback");

  await game.hire("<script>");
  await shows(page, "#worker-rows tr", /^<script>trustedactive\d+[\d.]+ [mµ]?s$/);
  assert.equal(await page.locator("body script").count(), 0);
  await shows(page, "#share-worker", "100%");
  await find(page, "worker");
  await page.locator("#hindrance").waitFor({ state: "hidden" });
  await shows(page, "#sent", /^[1-9]/);
  await shows(page, "#tick-cost", /^[1-9].* [mµ]s/);
  assert.ok(await page.locator("#demo").isHidden());
});

test("far from the origin, in other units, a click explains an NPC with a 64-bit id", async (t) => {
  const [game, id] = [await Game.start(t, { unit: 32 }), 2n ** 64n - 3n];
  await game.tick(cast([9e8, -9e8], 32, id));
  await game.hire("alice");
  game.play();
  const page = await watch(t, game.link);
  const wolf = await find(page, "worker");
  const [bone, hero] = [await find(page, "item"), await find(page, "player")];
  assert.ok(isNear(hero, { x: bone.x, y: wolf.y + ((bone.x - wolf.x) * 8) / 12 }));
  await shows(page, "#centre", "28800000192, -28799999872");

  await page.locator("#map").click({ position: wolf });
  await shows(page, "#npc-name", `wolf ${id}`);
  for (const fact of ["moving, 160 units/s", "hero 3", "From workers", /\d s old/, /bone 2\s*384 units/]) {
    await shows(page, "#npc", fact);
  }
  await find(page, "field");
  await find(page, "goal");

  await game.tick({ despawn: [id] });
  await shows(page, "#npc", `No NPC has the id ${id}`);
  await page.keyboard.press("Escape");
  assert.ok(await page.locator("#inspector").isHidden());
});

test("mouse and keys pan, zoom and fit, and dots glide between frames", async (t) => {
  const game = await Game.start(t);
  await game.tick(cast([-5, -5]));
  const page = await watch(t, game.link);
  const [home, box] = [await find(page, "item"), await page.locator("#map").boundingBox()];
  const moved = (right, down) => reaches(page, "item", { x: home.x + right, y: home.y + down });

  await page.mouse.move(box.x + 100, box.y + 300);
  await page.mouse.down();
  await page.mouse.move(box.x + 40, box.y + 330, { steps: 3 });
  await page.mouse.up();
  await moved(-60, 30);
  await page.keyboard.press("ArrowLeft");
  await moved(20, 30);
  await page.keyboard.press("0");
  await moved(0, 0);

  // What is under the pointer stays there, and the rest draws in by a factor of e.
  await page.mouse.move(box.x + home.x - 200, box.y + home.y);
  await page.mouse.wheel(0, 300);
  await moved(200 / Math.E - 200, 0);
  await page.getByRole("button", { name: "Fit" }).click();
  await moved(0, 0);
  await page.keyboard.press("-");
  await reaches(page, "item", {
    x: box.width / 2 + (home.x - box.width / 2) / 1.6,
    y: box.height / 2 + (home.y - box.height / 2) / 1.6,
  });

  // The test sets the time, since a busy machine may draw nothing between two frames.
  const midway = await page.evaluate(async () => {
    const { Crowd } = await import("./dashboard/crowd.js");
    const { Dots } = await import("./dashboard/frame.js");
    const [crowd, at] = [new Crowd(), (x) => Object.assign(new Dots(1), { x: Float64Array.of(x) })];
    for (let frame = 0; frame <= 30; frame++) {
      crowd.advance(100 * frame);
      crowd.take(at(frame), 100 * frame);
    }
    return [3020, 3050, 3080].map((now) => (crowd.advance(now), crowd.place(0)[0].toFixed(1)));
  });
  assert.deepEqual(midway.map((x) => (x - midway[0]).toFixed(1)), ["0.0", "0.3", "0.6"]);
});

test("on a phone it fits the width, and fingers pinch and tap", async (t) => {
  const game = await Game.start(t);
  await game.tick(cast([0, 0]));
  const page = await watch(t, game.link, { viewport: { width: 360, height: 740 }, hasTouch: true });
  const [wolf, bone] = [await find(page, "fallback"), await find(page, "item")];
  const box = await page.locator("#map").boundingBox();

  const device = await page.context().newCDPSession(page);
  const touch = (type, ...xs) => {
    const touchPoints = xs.map((x, id) => ({ id, x: box.x + x, y: box.y + wolf.y }));
    return device.send("Input.dispatchTouchEvent", { type, touchPoints });
  };
  await touch("touchStart", wolf.x, wolf.x + 160);
  await touch("touchMove", wolf.x, wolf.x + 80);
  await touch("touchEnd");
  await reaches(page, "item", { x: (wolf.x + bone.x) / 2, y: bone.y });

  await page.locator("#map").tap({ position: { x: wolf.x - 15, y: wolf.y } });
  await shows(page, "#npc-name", "wolf 1");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

test("it shows a 4,096 x 4,096 map, its edits, and other layers", async (t) => {
  const game = await Game.start(t);
  const [north, south] = [".".repeat(4096), "@".repeat(1024) + ".".repeat(3072)];
  const rows = Array.from({ length: 4096 }, (_, y) => (y < 3072 ? north : south));
  await game.send("v1/terrain/0", { rows }, "PUT");
  const wolf = { id: 9, kind: "wolf", pos: [-70.5, 3.5], layer: 5 };
  await game.tick({ spawn: [wolf] });
  const page = await watch(t, game.link);
  await shows(page, "#centre", "2048.0, 2048.0");
  const box = await page.locator("#map").boundingBox();
  const scale = (Math.min(box.width, box.height) - 48) / 4096;
  const brightness = async (x, y) => {
    const pixel = [box.width / 2 + (x - 2048) * scale, box.height / 2 + (y - 2048) * scale];
    return (await pixels.at(page, "#ground", pixel))[2];
  };
  const [floor, rock] = [await brightness(3700, 3700), await brightness(700, 3700)];
  assert.ok(floor > rock + 10);
  assert.deepEqual([await brightness(700, 700), await brightness(-300, 700)], [floor, rock]);

  const patch = (symbol) => Array(200).fill(symbol.repeat(200));
  await game.send("v1/terrain/0/edit", { origin: [3600, 600], rows: patch("@") });
  await until(async () => (await brightness(3700, 700)) === rock);
  await game.send("v1/terrain/0/edit", { origin: [600, 600], rows: patch("?") });
  await until(async () => {
    const line = await Promise.all([0, 1, 2, 3, 4, 5, 6, 7].map((x) => brightness(680 + x / scale, 700)));
    return line.includes(rock) && Math.max(...line) > floor;
  });

  assert.equal(await pixels.find(page, "#map", "local"), null);
  await page.getByLabel("Layer").selectOption("5");
  await shows(page, "#centre", "-70.5, 3.5");
  await page.getByLabel("Layer").selectOption("0");
  await shows(page, "#centre", "2048.0, 2048.0");
  await page.getByLabel("Find an NPC").fill("9");
  await page.keyboard.press("Enter");
  await shows(page, "#centre", "-70.5, 3.5");
  assert.equal(await page.getByLabel("Layer").inputValue(), "5");
});

test("a crowd past the limit is thinned, and the page says so", async (t) => {
  const game = await Game.start(t);
  const wolf = (_, id) => ({ id, kind: "wolf", pos: [4 * (id % 151), 4 * Math.floor(id / 151)] });
  await game.tick({ dt: 0.5, spawn: Array.from({ length: 151 * 151 }, wolf) });
  const page = await watch(t, game.link);
  await shows(page, "#shown", "Showing 1 in 2");
  const box = await page.locator("#map").boundingBox();
  const crowd = await find(page, "local");
  assert.ok(isNear(crowd, { x: box.width / 2, y: box.height / 2 }));
  assert.equal(crowd.count, 4 * Math.floor((151 * 151) / 2));
  for (let step = 0; step < 3; step++) await page.keyboard.press("+");
  await shows(page, "#shown", "Select an NPC");
});

test("it says when the game is paused or the server is gone, and recovers", async (t) => {
  const game = await Game.start(t);
  await game.tick(cast([0, 0]));
  const page = await watch(t, game.link);
  await shows(page, "#condition", "Paused");
  game.play();
  await shows(page, "#condition", "Live");
  await game.stop();
  await shows(page, "#condition", "Server gone");

  const next = await Game.start(t, { http: game.address, like: game });
  await next.tick(cast([500, 0]));
  next.play();
  await shows(page, "#condition", "Live");
  await shows(page, "#centre", "506.0, 4.0");
});

test("it asks for the token, or takes it from the fragment", async (t) => {
  const token = "a+token/of=some_length";
  const game = await Game.start(t, { token });
  await game.tick(cast([0, 0]));
  const page = await watch(t, game.url);
  await page.getByLabel("Token").fill("wrong");
  await page.keyboard.press("Enter");
  await shows(page, "#login-error", "refused");
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
  await find(page, "item");
  await page.reload();
  await find(page, "item");

  const linked = await watch(t, `${game.url}#token=${token}&npc=1`);
  await shows(linked, "#npc-name", "wolf 1");
  assert.equal(linked.url(), `${game.url}#npc=1`);
});

test("it takes a link's read-only token, and shows the disk's faults as text", async (t) => {
  const game = await Game.start(t);
  await game.tick(cast([0, 0]));
  const page = await watch(t, game.link);
  await find(page, "item");
  assert.equal(page.url(), game.url);
  assert.equal(await page.locator("#faults").innerText(), "");

  await page.route("**/v1/status", async (route) => {
    const status = await (await route.fetch()).json();
    await route.fulfill({ json: { ...status, recording_fault: "<b>night</b>: full", state_fault: "tickets: gone" } });
  });
  await shows(page, "#recording-fault", "The recording has ended: <b>night</b>: full");
  await shows(page, "#state-fault", "The state folder is failing: tickets: gone");
  await page.unrouteAll({ behavior: "wait" });
  await page.locator("#state-fault").waitFor({ state: "hidden" });
});
