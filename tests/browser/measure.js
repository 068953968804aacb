// What the page costs a browser with 10,000 NPCs in view: `node tests/browser/measure.js`.

import { launch, open, shows, startDemo } from "./rig.js";

const [ROUNDS, ROUND_MS] = [5, 4000];
/** Student's t for a 95% interval of five rounds. */
const T = 2.776;

const browser = await launch();
const demo = await startDemo(["--npcs", "10000", "--seconds", "600"]);
try {
  const page = await open(browser, demo.url, { viewport: { width: 1400, height: 840 } });
  await shows(page, "#condition", "Live");
  const tools = await page.context().newCDPSession(page);
  await tools.send("Performance.enable", { timeDomain: "threadTicks" });
  const cpu = async () => {
    const { metrics } = await tools.send("Performance.getMetrics");
    return 1000 * metrics.find(({ name }) => name === "TaskDuration").value;
  };
  const countFrames = async (milliseconds) => {
    let frames = 0;
    for (const end = performance.now() + milliseconds; performance.now() < end; frames++) {
      await new Promise(requestAnimationFrame);
    }
    return frames;
  };

  await page.evaluate(countFrames, ROUND_MS);
  const [costs, rates] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    const [before, frames] = [await cpu(), await page.evaluate(countFrames, ROUND_MS)];
    costs.push(((await cpu()) - before) / frames);
    rates.push((1000 * frames) / ROUND_MS);
  }
  for (const [name, values] of [["ms of the page's thread a frame", costs], ["frames a second", rates]]) {
    const mean = values.reduce((a, b) => a + b) / ROUNDS;
    const variance = values.reduce((sum, it) => sum + (it - mean) ** 2, 0) / (ROUNDS - 1);
    console.log(`${mean.toFixed(1)} ± ${(T * Math.sqrt(variance / ROUNDS)).toFixed(1)} ${name}`);
  }
} finally {
  await Promise.all([demo.stop(), browser.close()]);
}
