// The demo's sliders. A real server has no such route, and then they stay hidden.

import { byId, byIdAs, setText, sleep } from "./dom.js";
import { fetchWithToken } from "./api.js";
import { count, duration, percent } from "./format.js";

/**
 * @typedef {"latency" | "loss" | "workers"} Name
 * @typedef {Record<Name, number> & {outage: boolean, seconds_left: number}} Controls
 */

const ROUTE = "demo/controls";
const INTERVAL_MS = 1000;
const FORMATS = { latency: duration, loss: percent, workers: count };
const NAMES = /** @type {Name[]} */ (Object.keys(FORMATS));

/** @type {Partial<Record<Name, number>>} What the user has set and the demo has not been told. */
let unsent = {};
let wake = () => {};
let isRunning = false;

/** @param {Controls} controls */
function show(controls) {
  for (const name of NAMES.filter((name) => !(name in unsent))) {
    const slider = byIdAs(name, HTMLInputElement);
    slider.max = String(Math.max(Number(slider.max), controls[name]));
    slider.valueAsNumber = controls[name];
    setText(`${name}-value`, FORMATS[name](controls[name]));
  }
  const left = controls.seconds_left;
  const end = left < 120 ? `${count(left)} s` : `${count(left / 60)} min`;
  setText("demo-note", controls.outage ? "scripted outage" : `demo ends in ${end}`);
}

/** Shows the sliders and keeps them in step with the demo, for as long as there is one. */
export async function runSliders() {
  if (isRunning) return;
  isRunning = true;
  for (const name of NAMES) {
    const slider = byIdAs(name, HTMLInputElement);
    slider.oninput = () => {
      unsent[name] = slider.valueAsNumber;
      setText(`${name}-value`, FORMATS[name](slider.valueAsNumber));
      wake();
    };
  }
  // One request at a time, so that the last position of a drag is the last to arrive.
  for (;;) {
    const change = Object.keys(unsent).length > 0 ? unsent : undefined;
    unsent = {};
    const woken = new Promise((done) => (wake = () => done(null)));
    const answer = fetchWithToken(ROUTE, change).then((response) => (response.ok ? response.json() : response));
    const controls = await answer.catch(() => null);
    // A server that is no demo has no such route, or keeps it from the read-only token.
    if (controls instanceof Response && [403, 404].includes(controls.status)) break;
    if (controls && !(controls instanceof Response)) {
      show(controls);
      byId("demo").hidden = false;
    }
    await Promise.race([woken, sleep(INTERVAL_MS)]);
  }
  [byId("demo").hidden, isRunning] = [true, false];
}
