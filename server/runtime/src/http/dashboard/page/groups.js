// Packs and bindings, as outlines round their members.

import { byId, colour, create, setChildren } from "./dom.js";
import { clamp, facing } from "./geometry.js";

/** @import { Camera } from "./camera.js" */
/** @import { Crowd } from "./crowd.js" */
/** @import { Binding, Frame, Pack, Point, DebugInfo } from "./frame.js" */

/** @typedef {{outlines: Path2D, lines: Path2D}} Batch All that is drawn in one colour. */

/** The legend's names for the colours of packs, and then of bindings. */
const NAMES = {
  wandering: "Pack",
  seeking: "Pack seeking",
  fleeing: "Pack fleeing",
  attack: "Attack",
  approach: "Approach",
  besiege: "Besiege",
  defense: "Defense",
  allure: "Allure",
  follow: "Follow",
  retreat: "Retreat",
};
/** An outline clears its members' centres by this much, within these many pixels. */
const [MARGIN_METRES, MIN_MARGIN, MAX_MARGIN] = [0.9, 4, 28];
/** Below this many pixels to a metre, chevrons would hide the packs that they belong to. */
const CHEVRON_SCALE = 2;
const MAX_LABELS = 60;
const LABEL_HEIGHT = 15;

/** @type {(a: Point, b: Point, c: Point) => number} */
const turn = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);

/**
 * The corners of the convex hull, clockwise on the screen.
 * @param {Point[]} points
 */
function hull(points) {
  const sorted = points.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
  /** @param {Point[]} run */
  const half = (run) => {
    /** @type {Point[]} */
    const chain = [];
    for (const point of run) {
      while (chain.length > 1 && turn(chain[chain.length - 2], chain[chain.length - 1], point) <= 0) chain.pop();
      chain.push(point);
    }
    return chain.slice(0, -1);
  };
  return points.length < 2 ? points : [...half(sorted), ...half(sorted.toReversed())];
}

/**
 * Adds a rounded line that keeps `margin` pixels outside all of `points`.
 * @param {Path2D} path
 * @param {Point[]} points
 * @param {number} margin
 */
function outline(path, points, margin) {
  const corners = hull(points);
  /** @type {(from: Point, to: Point) => number} */
  const outwards = (from, to) => Math.atan2(to[1] - from[1], to[0] - from[0]) - Math.PI / 2;
  corners.forEach((corner, index) => {
    const [before, after] = [corners.at(index - 1) ?? corner, corners[(index + 1) % corners.length]];
    const start = outwards(before, corner);
    const isLone = corner[0] === after[0] && corner[1] === after[1];
    if (index === 0) path.moveTo(corner[0] + margin * Math.cos(start), corner[1] + margin * Math.sin(start));
    path.arc(...corner, margin, start, isLone ? start + 2 * Math.PI : outwards(corner, after));
  });
  path.closePath();
}

/** @param {Pack} pack */
const colourOf = ({ conduct }) => (conduct === "seeking" || conduct === "fleeing" ? conduct : "wandering");

export class Groups {
  /** @type {Pack[]} */
  #packs = [];
  /** @type {Binding[]} */
  #bindings = [];

  /** @param {Frame} frame */
  take({ packs, bindings }) {
    // A pack that fights is shown as its binding.
    const bound = new Set(bindings.flatMap(({ members }) => members));
    this.#packs = packs.filter(({ members }) => !members.every((key) => bound.has(key)));
    this.#bindings = bindings.toSorted((a, b) => b.members.length - a.members.length || a.id - b.id);

    const shown = new Set([...this.#packs.map(colourOf), ...bindings.map(({ strategy }) => strategy)]);
    const keys = Object.entries(NAMES).filter(([name]) => shown.has(name));
    setChildren("groups", keys.map(([name, text]) => create("li", `key group ${name}`, text)));
    // Once there, the row stays, or the map would change its size as groups come and go.
    if (keys.length > 0) byId("groups").hidden = false;
  }

  /**
   * Draws under what is already there, since a crowd that is written as pixels would wipe anything drawn before it.
   * @param {CanvasRenderingContext2D} ctx
   * @param {Camera} camera
   * @param {Crowd} crowd
   * @param {DebugInfo | null} npc Its own pack and binding stand out.
   */
  draw(ctx, camera, crowd, npc) {
    const margin = clamp(MARGIN_METRES * camera.scale, MIN_MARGIN, MAX_MARGIN);
    /** @type {(key: number) => Point[]} Empty for one that is not among the dots of this storey. */
    const pixel = (key) => {
      const at = crowd.place(key);
      return at && !crowd.isElsewhere(key) ? [camera.pixel(at)] : [];
    };
    /** @type {Map<string, Batch>} */
    const batches = new Map();
    const chosen = new Path2D();
    /** @type {(name: string, points: Point[], isChosen: boolean) => Batch} */
    const add = (name, points, isChosen) => {
      const batch = batches.get(name) ?? { outlines: new Path2D(), lines: new Path2D() };
      batches.set(name, batch);
      outline(batch.outlines, points, margin);
      if (isChosen) outline(chosen, points, margin + 2);
      return batch;
    };

    for (const pack of this.#packs) {
      const { lines } = add(colourOf(pack), pack.members.flatMap(pixel), pack.id === npc?.pack?.id);
      for (const leader of camera.scale < CHEVRON_SCALE ? [] : pixel(pack.members[0])) {
        const at = facing(leader, pack.heading);
        lines.moveTo(...at(margin + 2, 4));
        lines.lineTo(...at(margin + 7, 0));
        lines.lineTo(...at(margin + 2, -4));
      }
    }
    const labels = this.#bindings.map(({ id, strategy, members, targets }) => {
      const points = members.flatMap(pixel);
      const { lines } = add(strategy, points, id === npc?.binding?.id);
      members.forEach((key, index) => {
        const [[from], [target, at]] = [pixel(key), targets[index]];
        if (!from) return;
        lines.moveTo(...from);
        lines.lineTo(...camera.pixel(crowd.place(target) ?? at));
      });
      return { strategy, points, count: members.length };
    });

    ctx.save();
    ctx.lineCap = ctx.lineJoin = "round";
    label(ctx, camera, labels, margin);
    ctx.globalCompositeOperation = "destination-over";
    [ctx.strokeStyle, ctx.globalAlpha, ctx.lineWidth] = [colour("text"), 0.9, 1.5];
    ctx.stroke(chosen);
    for (const [name, { outlines, lines }] of [...batches].reverse()) {
      const isBinding = this.#bindings.some(({ strategy }) => strategy === name);
      ctx.fillStyle = ctx.strokeStyle = colour(name);
      [ctx.globalAlpha, ctx.lineWidth] = isBinding ? [1, 2] : [0.8, 1];
      ctx.stroke(outlines);
      [ctx.globalAlpha, ctx.lineWidth] = isBinding ? [0.4, 1] : [1, 1.5];
      ctx.stroke(lines);
      ctx.globalAlpha = isBinding ? 0.14 : 0.08;
      ctx.fill(outlines);
    }
    ctx.restore();
  }
}

/**
 * Names the strategies, largest binding first, and leaves out a label that would cover another.
 * @param {CanvasRenderingContext2D} ctx
 * @param {Camera} camera
 * @param {{strategy: string, points: Point[], count: number}[]} bindings
 * @param {number} margin
 */
function label(ctx, camera, bindings, margin) {
  /** @type {[x: number, y: number, half: number][]} */
  const placed = [];
  [ctx.font, ctx.textAlign, ctx.textBaseline] = ["600 11px Inter, system-ui, sans-serif", "center", "bottom"];
  [ctx.strokeStyle, ctx.globalAlpha, ctx.lineWidth] = [colour("rock"), 1, 3];
  for (const { strategy, points, count } of bindings) {
    if (placed.length === MAX_LABELS) break;
    if (points.length === 0) continue;
    const [x, top] = points.reduce((a, b) => (b[1] < a[1] ? b : a));
    const y = top - margin - 3;
    if (x < 0 || y < 0 || x > camera.width || y > camera.height) continue;
    const text = `${strategy} ${count}`;
    const half = ctx.measureText(text).width / 2 + 3;
    if (placed.some(([a, b, its]) => Math.abs(a - x) < half + its && Math.abs(b - y) < LABEL_HEIGHT)) continue;
    placed.push([x, y, half]);
    ctx.fillStyle = colour(strategy);
    ctx.strokeText(text, x, y);
    ctx.fillText(text, x, y);
  }
}
