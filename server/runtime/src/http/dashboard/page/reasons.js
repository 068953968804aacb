// Why the selected NPC moves as it does, drawn round it on the map.

import { colour } from "./dom.js";
import { facing, strength } from "./geometry.js";

/** @import { Camera } from "./camera.js" */
/** @import { Crowd } from "./crowd.js" */
/** @import { Point, DebugInfo, Pull } from "./frame.js" */

/** Arrows that would be closer together than this are left out. */
export const LEAST_SPACING_PIXELS = 9;
const [RING_PIXELS, PULL_PIXELS, ORDER_PIXELS] = [9, 44, 60];
/** The field's arrows shorten from the strongest to a stub over this many powers of ten. */
const DECADES = 3;

/**
 * Adds an arrow to the path, between two distances from a pixel.
 * @param {CanvasRenderingContext2D} pen
 * @param {Point} pixel
 * @param {number[]} way
 * @param {number} from
 * @param {number} to
 */
function arrow(pen, pixel, way, from, to) {
  const at = facing(pixel, way.map((part) => part / strength(way)));
  const head = Math.min(0.35 * (to - from), 8);
  pen.moveTo(...at(from, 0));
  pen.lineTo(...at(to, 0));
  pen.moveTo(...at(to - head, 0.6 * head));
  pen.lineTo(...at(to, 0));
  pen.lineTo(...at(to - head, -0.6 * head));
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {{name: string, width: number, alpha?: number, dash?: number[], halo?: boolean}} style
 * @param {() => void} trace
 */
function stroke(pen, { name, width, alpha = 1, dash = [], halo = false }, trace) {
  pen.beginPath();
  trace();
  pen.setLineDash(dash);
  pen.globalAlpha = alpha;
  if (halo) {
    [pen.strokeStyle, pen.lineWidth] = [colour("rock"), width + 3];
    pen.stroke();
  }
  [pen.strokeStyle, pen.lineWidth] = [colour(name), width];
  pen.stroke();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Camera} camera
 * @param {DebugInfo} npc
 */
function drawField(pen, camera, { arrows, spacing, source }) {
  const room = spacing * camera.scale;
  if (room < LEAST_SPACING_PIXELS) return;
  const most = Math.max(...arrows.map(([, , x, y]) => strength([x, y])));
  for (const isFaint of [true, false]) {
    const alpha = (isFaint ? 0.6 : 1) * (source === "fallback" ? 0.4 : 1);
    stroke(pen, { name: "field", width: isFaint ? 1.25 : 1.75, alpha }, () => {
      for (const [x, y, pullX, pullY, isBeyond] of arrows) {
        const its = strength([pullX, pullY]);
        if (isBeyond !== isFaint || its === 0) continue;
        const half = 0.42 * room * Math.max(1 + Math.log10(its / most) / DECADES, 0.3);
        arrow(pen, camera.pixel([x, y]), [pullX, pullY], -half, half);
      }
    });
  }
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Camera} camera
 * @param {Crowd} crowd
 * @param {DebugInfo} npc
 */
export function drawReasons(pen, camera, crowd, npc) {
  const { goal, attacker, route } = npc;
  const here = camera.pixel(crowd.place(npc.key) ?? npc.at);
  /** @type {(pull: Pull) => Point} */
  const pixelOf = ({ entity, at }) => camera.pixel(crowd.place(entity?.key) ?? at);
  const body = Math.max(RING_PIXELS, 0.5 * camera.scale);
  /** @type {(pixel: Point, radius: number) => void} */
  const ring = ([x, y], radius) => {
    pen.moveTo(x + radius, y);
    pen.arc(x, y, radius, 0, 2 * Math.PI);
  };
  /** @type {(from: Point, to: Point) => void} Stops soon off screen, or dashes would be endless. */
  const line = (from, [x, y]) => {
    const share = Math.min(1, (4 * camera.width) / strength([x - from[0], y - from[1]]));
    pen.moveTo(...from);
    pen.lineTo(from[0] + (x - from[0]) * share, from[1] + (y - from[1]) * share);
  };

  pen.save();
  pen.lineCap = pen.lineJoin = "round";
  drawField(pen, camera, npc);
  for (const source of attacker ? [...npc.near, attacker] : npc.near) {
    const name = source.repels ? "repel" : "field";
    stroke(pen, { name, width: 1, alpha: 0.45 }, () => line(here, pixelOf(source)));
    stroke(pen, { name, width: 1.5 }, () => ring(pixelOf(source), 0.9 * body));
  }

  const slot = npc.pack?.slot;
  if (slot) {
    // By its offset, so that it glides with the NPC.
    const [x, y] = [0, 1].map((axis) => here[axis] + (slot[axis] - npc.at[axis]) * camera.scale);
    stroke(pen, { name: "goal", width: 1.5, dash: [3, 4] }, () => ring([x, y], body + 4));
  }
  const path = [here, ...route.map((waypoint) => camera.pixel(waypoint))];
  stroke(pen, { name: "goal", width: 2, alpha: 0.85 }, () => {
    for (const pixel of path) pen.lineTo(...pixel);
    for (const pixel of path.slice(1)) ring(pixel, 2);
  });
  if (goal) {
    const name = goal.repels ? "repel" : "goal";
    stroke(pen, { name, width: 1.5, dash: [2, 6] }, () => line(path.at(-1) ?? here, pixelOf(goal)));
    stroke(pen, { name, width: 2 }, () => ring(pixelOf(goal), body + 4));
  }

  /** @type {[string, Point][]} */
  const pulls = [["field", npc.field]];
  // A strategy need not lead towards its target.
  if (goal && !npc.binding) pulls.push([goal.repels ? "repel" : "goal", goal.pull]);
  if (attacker) pulls.push([attacker.repels ? "repel" : "field", attacker.pull]);
  if (strength(npc.velocity) > 0) {
    const trace = () => arrow(pen, here, npc.velocity, body, body + ORDER_PIXELS);
    stroke(pen, { name: "player", width: 2.5, halo: true }, trace);
  }
  const most = Math.max(...pulls.map(([, pull]) => strength(pull)));
  for (const [name, pull] of pulls.filter(([, pull]) => strength(pull) > 0.05 * most)) {
    const tip = body + (PULL_PIXELS * strength(pull)) / most;
    stroke(pen, { name, width: 2.5, halo: true }, () => arrow(pen, here, pull, body, tip));
  }
  stroke(pen, { name: "player", width: 2, halo: true }, () => ring(here, body));
  pen.restore();
}
