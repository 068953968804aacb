// The panel of the game's own advisors.

import { byId, create, setChildren } from "./dom.js";
import { count, counted, duration } from "./format.js";

/**
 * @typedef {object} Advisor
 * @property {string} name
 * @property {string} version
 * @property {number} workers
 * @property {number} open_jobs
 * @property {Record<string, number>} jobs
 * @property {number | null} latency
 * @property {number | null} latency_p95
 * @property {number} cpu_spent
 * @property {number} cpu_saved
 */

/** @param {Advisor} advisor */
function card({ name, version, workers, open_jobs: open, jobs, latency, latency_p95: slow, ...cpu }) {
  const { worker, local, revoked, replaced, ...failures } = jobs;
  /** @type {(className: string, counts: Record<string, number>) => HTMLElement[]} */
  const tally = (className, counts) =>
    Object.entries(counts)
      .filter(([, times]) => times > 0)
      .sort(([, a], [, b]) => b - a)
      .map(([cause, times]) => create("span", className, `${count(times)} ${cause.replaceAll("_", " ")}`));
  const failed = tally("failure", { ...failures, revoked });
  const [by, saved] = [{ "by workers": worker, locally: local }, duration(Math.abs(cpu.cpu_saved))];
  /** @type {[string, ...(Node | string)[]][]} */
  const rows = [
    ["Jobs", ...tally("", { ...by, replaced }), create("span", "", `${count(open)} under way`)],
    ["Failures", ...(failed.length ? failed : ["none"])],
    ["Latency", latency === null ? "–" : `${duration(latency)}, and 95% within ${duration(slow ?? latency)}`],
    ["Server CPU", `${saved} ${cpu.cpu_saved < 0 ? "lost" : "saved"}, ${duration(cpu.cpu_spent)} spent`],
  ];
  const cells = rows.flatMap(([term, ...text]) => [create("dt", "", term), create("dd", "", ...text)]);
  const where = create("span", "", `${version} on ${counted(workers, "worker")}`);
  const title = create("div", "title", create("h3", "", create("bdi", "", name)), where);
  return create("article", "", title, create("dl", "", ...cells));
}

/** @param {Advisor[]} advisors */
export function showAdvisors(advisors) {
  byId("advisors").hidden = advisors.length === 0;
  setChildren("advisor-list", advisors.map(card));
}
