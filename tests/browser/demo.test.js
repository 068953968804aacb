// The demo's sliders.

import assert from "node:assert/strict";
import { test } from "node:test";

import { launch, open, shows, startDemo } from "./rig.js";

test("the sliders set the workers, the latency and the loss, and call off the outage", async (t) => {
  const browser = await launch();
  t.after(() => browser.close());
  const demo = await startDemo(["--npcs", "50", "--seconds", "900"]);
  t.after(() => demo.stop());
  const page = await open(browser, demo.url);
  const slide = (name, value) => page.getByRole("slider", { name }).fill(value);
  await shows(page, "#worker-count", "3 of 3 active");

  await slide("Workers", "0");
  await demo.prints(/the outage is called off/);
  await shows(page, "#hindrance", "no worker is connected");
  await slide("Round trip", "0.5");
  await slide("Workers", "1");
  await shows(page, "#worker-rows", /^worker-1trustedactive\d+[5-9]\d\d ms$/);
  await slide("Workers", "4");
  await shows(page, "#worker-count", "4 of 4 active");
  await shows(page, "#share-worker", /^([5-9]\d|100)%/);
  await slide("Loss", "1");
  await shows(page, "#share-worker", /^0%/);
  assert.deepEqual(page.faults, []);
});
