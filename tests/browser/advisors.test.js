// The page of a game that has advisors of its own.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, test } from "node:test";

import { Game } from "./game.js";
import { launch, open, shows, until } from "./rig.js";

/** The least module that there is. It divides by its glimpse's length, so an empty one traps. */
const DIVIDER = Buffer.from(
  "AGFzbQEAAAABDAJgAX8Bf2ACf38BfgMDAgABBQMBAAEHHQMGbWVtb3J5AgAHcmVzZXJ2ZQAABmFk" +
    "dmlzZQABCg8CBABBAAsIAEEBIAFurQs=",
  "base64",
);
const SENTRY = new URL("../../worker/guest/examples/sentry/sentry.wasm", import.meta.url);

const browser = await launch();
after(() => browser.close());

async function watch(t, url) {
  const page = await open(browser, url);
  t.after(() => page.close().then(() => assert.deepEqual(page.faults, [])));
  return page;
}

test("an advisor named <b> has its jobs, failures, latency and saving shown", async (t) => {
  const more = 'advisors."<b>" = { module = "divider.wasm", deadline = 60 }';
  const game = await Game.start(t, { more, files: { "divider.wasm": DIVIDER } });
  const page = await watch(t, game.link);
  await shows(page, "#advisors article", /^<b>[0-9a-f]{12} on 0 workersJobs0 under wayFailuresnone/);
  assert.equal(await page.locator("#advisors b").count(), 0);

  await game.hire("alice");
  await shows(page, "#advisors article", "on 1 worker");
  const glimpses = ["AQ==", "AQ==", "AQ==", "", ""];
  await game.tick({ jobs: glimpses.map((glimpse, id) => ({ id, advisor: "<b>", glimpse })) });
  game.play();
  await shows(page, "#advisors article", "Jobs3 by workers0 under wayFailures2 trapped");
  await shows(page, "#advisors dd", /^[\d.]+ [mµ]?s, and 95% within [\d.]+ [mµ]?s$/);
  await shows(page, "#advisors dd", /^[\d.]+ [mµ]?s (saved|lost), [\d.]+ [mµ]?s spent$/);
});

test("an NPC's card keeps its last action, and a game with no advisors has no panel", async (t) => {
  const more = 'advisors.sentry.module = "sentry.wasm"\nkinds.sentry.advisor = "sentry"';
  const game = await Game.start(t, { more, files: { "sentry.wasm": await readFile(SENTRY) } });
  await game.hire("alice");
  await game.tick({ spawn: [{ id: 1, kind: "sentry", pos: [0, 0] }, { id: 2, kind: "hero", pos: [9, 0] }] });
  await until(async () => (await game.tick()).orders[0].action === 1);
  game.play();
  await shows(await watch(t, `${game.link}&npc=1`), "#npc", /Action1, [\d.]+ s ago/);

  const plain = await watch(t, (await Game.start(t)).link);
  await shows(plain, "#notice", "has not ticked");
  assert.ok(await plain.locator("#advisors").isHidden());
});
