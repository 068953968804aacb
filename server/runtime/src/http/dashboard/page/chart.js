// Small charts of the last minute.

import { byIdAs, clearCanvas, colour } from "./dom.js";
import { roundUp } from "./format.js";

/** @import { Point } from "./frame.js" */

/** @typedef {{from: number, to: number, values: number[]}} Sample Between two times. */

export const MAX_SPAN_MS = 60_000;

export class Chart {
  /** @type {Sample[]} */
  #samples = [];
  #canvas;
  #colours;
  #label;

  /**
   * @param {string} id
   * @param {string[]} colours One for each series.
   * @param {(top: number) => string} [label] Without one the series are shares, and are stacked.
   */
  constructor(id, colours, label) {
    this.#canvas = byIdAs(id, HTMLCanvasElement);
    this.#colours = colours;
    this.#label = label;
  }

  /** @param {Sample} sample */
  add(sample) {
    this.#samples.push(sample);
  }

  /**
   * @param {number} now
   * @param {number} span The milliseconds shown.
   */
  draw(now, span) {
    this.#samples = this.#samples.filter(({ to }) => to > now - span);
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    const ctx = clearCanvas(this.#canvas, width, height);
    ctx.fillStyle = colour("rock");
    ctx.beginPath();
    ctx.roundRect(0, 0, width, height, 5);
    ctx.fill();
    ctx.save();
    ctx.clip();

    const most = Math.max(0, ...this.#samples.flatMap(({ values }) => values));
    // The headroom keeps the lines clear of the label.
    const top = this.#label ? roundUp(1.35 * most || 1) : 1;
    /** @type {(time: number, value: number) => Point} */
    const pixel = (time, value) => [width * (1 + (time - now) / span), height * (1 - value / top)];
    for (const run of this.#runs()) {
      this.#colours.forEach((name, series) => {
        const edges = run.map(({ values }) => {
          const base = this.#label ? 0 : values.slice(0, series).reduce((a, b) => a + b, 0);
          return [base, base + values[series]];
        });
        const [lower, upper] = [0, 1].map((side) => [
          pixel(run[0].from, edges[0][side]),
          ...run.map(({ to }, index) => pixel(to, edges[index][side])),
        ]);
        ctx.fillStyle = ctx.strokeStyle = colour(name);
        ctx.beginPath();
        for (const point of upper) ctx.lineTo(...point);
        if (this.#label) ctx.stroke();
        for (const point of lower.reverse()) ctx.lineTo(...point);
        ctx.globalAlpha = this.#label ? 0.14 : 0.85;
        ctx.fill();
        ctx.globalAlpha = 1;
      });
    }
    ctx.restore();
    ctx.fillStyle = colour("muted");
    ctx.font = "10px Inter, system-ui, sans-serif";
    if (this.#label && most > 0) ctx.fillText(this.#label(top), 5, 12);
  }

  /** The samples, split where some are missing. */
  #runs() {
    /** @type {Sample[][]} */
    const runs = [];
    for (const sample of this.#samples) {
      const run = runs.at(-1);
      if (run?.at(-1)?.to === sample.from) run.push(sample);
      else runs.push([sample]);
    }
    return runs;
  }
}
