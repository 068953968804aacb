// The panels round the map: the server's condition, the charts, the advisors and the workers.

import { showAdvisors } from "./advisors.js";
import { Chart, MAX_SPAN_MS } from "./chart.js";
import { byId, create, setChildren, setText, sleep } from "./dom.js";
import { fetchWithToken } from "./api.js";
import { bandwidth, count, counted, duration, figure, percent } from "./format.js";
import { clamp } from "./geometry.js";

/**
 * @typedef {object} Worker
 * @property {string} name
 * @property {string} state
 * @property {boolean} trusted
 * @property {number | null} round_trip
 * @property {number} outstanding_jobs
 *
 * @typedef {object} Activity
 * @property {number} ticks
 * @property {number} tick_time
 * @property {number} entities
 * @property {number} npcs
 * @property {Record<string, number>} steered
 *
 * @typedef {object} Status What `/v1/status` answers, and when it did.
 * @property {number} at
 * @property {Activity} activity
 * @property {number} bytes_sent
 * @property {number} bytes_received
 * @property {{code: string, message: string} | null} hindrance
 * @property {string | null} recording_fault
 * @property {string | null} state_fault
 * @property {import("./advisors.js").Advisor[]} advisors
 * @property {Worker[]} workers
 */

const INTERVAL_MS = 500;
/** With no tick for this long, the game is paused. */
const PAUSE_MS = 2000;
/** Figures are means over this many intervals, so that they can be read. */
const MEAN_INTERVALS = 4;
const MIN_SPAN_MS = 10_000;
const MAX_ROWS = 200;
const SOURCES = ["worker", "local", "fallback"];

const charts = {
  shares: new Chart("share-chart", SOURCES),
  tick: new Chart("tick-chart", ["goal"], duration),
  bytes: new Chart("bytes-chart", ["field", "muted"], bandwidth),
};

/**
 * @param {"live" | "paused" | "gone"} condition
 * @param {string} name
 * @param {string} notice
 */
function showCondition(condition, name, notice) {
  document.body.dataset.condition = condition;
  document.title = condition === "live" ? "npcgrid" : `${name} · npcgrid`;
  setText("condition", name);
  setText("notice", notice);
  byId("notice").hidden = !notice;
}

/**
 * @param {Status} from
 * @param {Status} to
 */
function rates(from, to) {
  const [seconds, ticks] = [(to.at - from.at) / 1000, to.activity.ticks - from.activity.ticks];
  const steered = SOURCES.map((name) => to.activity.steered[name] - from.activity.steered[name]);
  const bytes = [to.bytes_sent - from.bytes_sent, to.bytes_received - from.bytes_received];
  const moving = steered.reduce((a, b) => a + b);
  return {
    shares: moving > 0 ? steered.map((its) => its / moving) : null,
    tick: ticks > 0 ? [(to.activity.tick_time - from.activity.tick_time) / ticks] : null,
    bytes: bytes.map((its) => its / seconds),
    ticksPerSecond: ticks / seconds,
  };
}

/** @param {Status[]} recent At least two. */
function showRates(recent) {
  const [before, now] = recent.slice(-2);
  const [last, steady] = [rates(before, now), rates(recent[0], now)];
  /** @type {(chart: Chart, values: number[] | null) => void} */
  const plot = (chart, values) => void (values && chart.add({ from: before.at, to: now.at, values }));
  const shares = last.shares ?? steady.shares;
  plot(charts.shares, shares);
  plot(charts.tick, steady.tick);
  plot(charts.bytes, steady.bytes);

  SOURCES.forEach((name, source) => setText(`share-${name}`, shares ? percent(shares[source]) : "–"));
  setText("tick-cost", steady.tick ? duration(steady.tick[0]) : "–");
  setText("tick-rate", `${figure(+steady.ticksPerSecond.toFixed(1))} ticks a second`);
  setText("sent", bandwidth(steady.bytes[0]));
  setText("received", `out, and ${bandwidth(steady.bytes[1])} in`);
}

/** @param {Status["hindrance"]} hindrance */
function showHindrance(hindrance) {
  const banner = byId("hindrance");
  banner.hidden = !hindrance;
  if (!hindrance || banner.dataset.code === hindrance.code) return;
  banner.dataset.code = hindrance.code;
  const parts = hindrance.message.split("`").map((part, i) => (i % 2 ? create("code", "", part) : part));
  banner.replaceChildren(create("strong", "", "Nothing is offloaded: "), ...parts, ".");
}

/** @param {Status | null} status */
function showFaults(status) {
  /** @type {(id: string, title: string, cause: string | null | undefined) => void} */
  const show = (id, title, cause) => {
    setText(id, cause ? `${title}: ${cause}` : "");
    byId(id).hidden = !cause;
  };
  show("state-fault", "The state folder is failing", status?.state_fault);
  show("recording-fault", "The recording has ended", status?.recording_fault);
}

/** @param {Worker[]} workers */
function showWorkers(workers) {
  const active = workers.filter(({ state }) => state === "active");
  // Those that are not active come first, so that a long list never hides them.
  const listed = [...workers.filter(({ state }) => state !== "active"), ...active].slice(0, MAX_ROWS);
  const rows = listed.map(({ name, state, trusted, round_trip: trip, outstanding_jobs: jobs }) => {
    const who = create("td", "", create("bdi", "", name), trusted ? create("small", "", "trusted") : "");
    who.title = name;
    const figures = [count(jobs), trip === null ? "–" : duration(trip)];
    const cells = figures.map((text) => create("td", "", text));
    return create("tr", "", who, create("td", state, state), ...cells);
  });
  setChildren("worker-rows", rows);
  const total = workers.length;
  byId("worker-table").hidden = total === 0;
  setText("worker-count", total ? `${count(active.length)} of ${count(total)} active` : "");
  const more = total > MAX_ROWS ? `And ${count(total - MAX_ROWS)} more.` : "";
  setText("worker-note", total ? more : "None is connected.");
}

/** @returns {Promise<Status | string>} Or why there is none. */
async function fetchStatus() {
  try {
    const response = await fetchWithToken("v1/status");
    if (response.ok) return { ...(await response.json()), at: performance.now() };
    return `The server answers with status ${response.status}.`;
  } catch {
    return "The server does not answer.";
  }
}

/** @param {() => void} onContact Called at the first answer, and the first after each silence. */
export async function watchStatus(onContact) {
  /** @type {Status[]} */
  let recent = [];
  /** @type {number | undefined} */
  let firstAt;
  let tickedAt = 0;
  for (; ; await sleep(INTERVAL_MS)) {
    const status = await fetchStatus();
    if (typeof status === "string") {
      recent = [];
      showCondition("gone", "Server gone", `${status} This page will carry on when it is back.`);
      showHindrance(null);
      showFaults(null);
    } else {
      const [{ ticks, npcs, entities }, before] = [status.activity, recent.at(-1)?.activity.ticks];
      const isNew = before === undefined || ticks < before;
      firstAt ??= status.at;
      if (isNew) onContact();
      if (ticks !== before) tickedAt = status.at;
      recent = isNew ? [status] : [...recent.slice(-MEAN_INTERVALS), status];

      if (ticks === 0) showCondition("paused", "Waiting", "The game has not ticked yet.");
      else if (status.at - tickedAt < PAUSE_MS) showCondition("live", "Live", "");
      else showCondition("paused", "Paused", "The game is paused: it has stopped ticking.");
      const others = entities - npcs === 1 ? "player or item" : "players and items";
      setText("population", `${counted(npcs, "NPC")} · ${count(entities - npcs)} ${others}`);
      showHindrance(status.hindrance);
      showFaults(status);
      showAdvisors(status.advisors);
      showWorkers(status.workers);
      if (recent.length > 1) showRates(recent);
    }
    // The charts of a page that has just been opened would be nearly empty at their full span.
    const now = performance.now();
    const span = clamp(now - (firstAt ?? now), MIN_SPAN_MS, MAX_SPAN_MS);
    setText("span", `last ${count(span / 1000)} s`);
    for (const chart of Object.values(charts)) chart.draw(now, span);
  }
}
