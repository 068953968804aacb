// Real programs and a real browser. NPCGRID_BIN and CHROMIUM say where they are, if not as usual.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

const BIN = process.env.NPCGRID_BIN ?? fileURLToPath(new URL("../../target/debug", import.meta.url));
const PATIENCE_MS = 60_000;

export function launch() {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error("there is no chromium on PATH, and CHROMIUM is not set");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Opens `url`, and gathers what the page should never do in `page.faults`. */
export async function open(browser, url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 760 }, ...options });
  page.setDefaultTimeout(PATIENCE_MS);
  page.faults = [];
  page.on("pageerror", (error) => page.faults.push(error.stack));
  page.on("console", (message) => {
    const isFault = message.type() === "error" && !message.text().startsWith("Failed to load");
    if (isFault) page.faults.push(message.text());
  });
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) page.faults.push(request.url());
  });
  await page.goto(url);
  return page;
}

/** Returns the first truthy result of `check`. */
export async function until(check) {
  for (const start = Date.now(); Date.now() - start < PATIENCE_MS; await sleep(50)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`it never held that ${check}`);
}

/** Waits until the text of what `selector` finds matches `pattern`. */
export const shows = (page, selector, pattern) =>
  page.locator(selector, { hasText: pattern }).first().waitFor();

export function start(program, args, env = {}) {
  const child = spawn(join(BIN, program), args, { env: { ...process.env, ...env } });
  const ended = once(child, "exit");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  return {
    async prints(pattern) {
      await until(() => pattern.test(output) || child.exitCode !== null);
      if (!pattern.test(output)) throw new Error(`${program} ended with: ${output}`);
      return output.match(pattern);
    },
    async stop() {
      child.kill("SIGKILL");
      await ended;
    },
  };
}

export async function startDemo(args) {
  const demo = start("npcgrid-sim", ["demo", "--http", "127.0.0.1:0", ...args]);
  const [url] = await demo.prints(/http:\/\/\S+/);
  return { ...demo, url };
}

/** The colour of one pixel of a canvas, and the middle of all those of one colour that are `opaque` enough, or null. */
export const pixels = {
  at: (page, id, [x, y]) =>
    page.locator(id).evaluate(
      (canvas, [x, y]) => {
        const [r, g, b] = canvas.getContext("2d").getImageData(x, y, 1, 1).data;
        return [r, g, b];
      },
      [x, y],
    ),
  find: (page, id, name, opaque = 0) =>
    page.locator(id).evaluate((canvas, [name, opaque]) => {
      const hex = getComputedStyle(canvas).getPropertyValue(`--${name}`);
      const [r, g, b] = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
      const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      let [x, y, count] = [0, 0, 0];
      for (let i = 0; i < data.length / 4; i++) {
        if (data[4 * i] !== r || data[4 * i + 1] !== g || data[4 * i + 2] !== b || data[4 * i + 3] < opaque) continue;
        [x, y, count] = [x + (i % width) + 0.5, y + Math.floor(i / width) + 0.5, count + 1];
      }
      return count ? { x: x / count, y: y / count, count } : null;
    }, [name, opaque]),
};
