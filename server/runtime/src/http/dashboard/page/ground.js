// Walls and unknown ground: when to ask for them, and how they are drawn.

import { channels, colour, contextOf } from "./dom.js";
import { contains } from "./geometry.js";

/** @import { Camera } from "./camera.js" */
/** @import { Area, Excerpt, Frame } from "./frame.js" */

/**
 * @typedef {object} Patch
 * @property {Area} area
 * @property {number} step
 * @property {boolean} hasUnknown
 * @property {HTMLCanvasElement} image A pixel for each sample. Unknown ground is clear.
 * @property {Area | null} bounds Of the samples that differ from the fill.
 */

const TILE = 64;
/** A sample is from 0 for open to `SOLID`, or else `UNKNOWN`. */
const [SOLID, UNKNOWN, FACE] = [64, 65, 66];
/** Terrain that is edited all the time is fetched again no more often than this. */
const REFRESH_MS = 500;

export class Ground {
  /** @type {Frame["fill"]} */
  #fill = "open";
  /** @type {Patch | null} */
  #patch = null;
  /** @type {Patch | null} A wider and coarser one, which shows until a pan is caught up with. */
  #backdrop = null;
  /** @type {{covers: Area, step: number, revision: number, at: number} | null} */
  #held = null;
  #revision = 0;

  get bounds() {
    return this.#patch?.bounds ?? null;
  }

  /**
   * The step to ask for, unless what it has will do.
   * @param {Camera} camera
   */
  need(camera) {
    const step = 2 ** Math.max(0, Math.ceil(-Math.log2(camera.scale)));
    const held = this.#held;
    if (held?.step !== step || !contains(held.covers, camera.cells(0))) return step;
    const isStale = held.revision !== this.#revision && performance.now() > held.at + REFRESH_MS;
    return isStale ? step : null;
  }

  /**
   * @param {Frame} frame
   * @param {number | null} step What was asked for.
   */
  take(frame, step) {
    const { area, excerpt, revision } = frame;
    this.#revision = revision;
    if (step === null) return;
    const old = [this.#backdrop, this.#patch].filter((patch) => patch !== null);
    this.#fill = frame.fill;
    this.#patch = excerpt && paint(excerpt, frame);
    const coarser = old.filter((patch) => patch.step >= (excerpt?.step ?? 0));
    const widest = coarser.sort((a, b) => b.area[2] - b.area[0] - (a.area[2] - a.area[0])).at(0);
    this.#backdrop = this.#held?.revision === revision ? (widest ?? null) : null;

    const [left, top, right, bottom] = area ?? [0, 0, 0, 0];
    const margin = Math.floor(Math.max(right - left, bottom - top) / 4);
    /** @type {Area} */
    const covers = [left - margin, top - margin, right + margin, bottom + margin];
    this.#held = { covers, step, revision, at: performance.now() };
  }

  /**
   * @param {CanvasRenderingContext2D} ctx
   * @param {Camera} camera
   * @param {number} spacing Of the grid's lines.
   */
  draw(ctx, camera, spacing) {
    const fills = { open: colour("floor"), blocked: colour("rock"), unknown: hatching(ctx) };
    ctx.fillStyle = fills[this.#fill];
    ctx.fillRect(0, 0, camera.width, camera.height);
    const view = camera.area(0);
    const isCovered = this.#held && contains(this.#held.covers, camera.cells(0));
    for (const patch of [isCovered ? null : this.#backdrop, this.#patch]) {
      if (patch) drawPatch(ctx, camera, patch, fills.unknown);
    }

    ctx.fillStyle = "#94a3b80f";
    for (let x = Math.ceil(view[0] / spacing); x * spacing < view[2]; x++) {
      ctx.fillRect(Math.round(camera.column(x * spacing)), 0, 1, camera.height);
    }
    for (let y = Math.ceil(view[1] / spacing); y * spacing < view[3]; y++) {
      ctx.fillRect(0, Math.round(camera.row(y * spacing)), camera.width, 1);
    }
  }
}

/**
 * Draws only the samples in view, since the whole could be a million pixels wide.
 * @param {CanvasRenderingContext2D} ctx
 * @param {Camera} camera
 * @param {Patch} patch
 * @param {CanvasPattern | string} unknown
 */
function drawPatch(ctx, camera, { area, step, image, hasUnknown }, unknown) {
  const view = camera.area(0).map((at, edge) => (at - area[edge % 2]) / step);
  const [left, top] = [Math.max(0, Math.floor(view[0])), Math.max(0, Math.floor(view[1]))];
  const columns = Math.min(image.width, Math.ceil(view[2])) - left;
  const rows = Math.min(image.height, Math.ceil(view[3])) - top;
  if (columns <= 0 || rows <= 0) return;
  const [x, y] = camera.pixel([area[0] + left * step, area[1] + top * step]);
  const size = step * camera.scale;
  ctx.fillStyle = unknown;
  if (hasUnknown) ctx.fillRect(x, y, columns * size, rows * size);
  ctx.imageSmoothingEnabled = size < 3;
  ctx.drawImage(image, left, top, columns, rows, x, y, columns * size, rows * size);
}

/** @type {CanvasPattern | null} */
let pattern = null;

/** @param {CanvasRenderingContext2D} ctx */
function hatching(ctx) {
  if (pattern) return pattern;
  const swatch = Object.assign(document.createElement("canvas"), { width: 8, height: 8 });
  const brush = contextOf(swatch);
  brush.fillStyle = colour("rock");
  brush.fillRect(0, 0, 8, 8);
  brush.fillStyle = colour("wall");
  for (let i = 0; i < 8; i++) brush.fillRect(i, 7 - i, 1, 1);
  pattern = ctx.createPattern(swatch, "repeat");
  return pattern ?? colour("rock");
}

/** @param {number} word */
function ones(word) {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/**
 * Counts the bits of an excerpt's rows into samples, row by row of the whole.
 * @param {Excerpt} excerpt
 * @param {DataView} rows
 * @param {number} width
 * @param {number} height
 */
function sample({ step, rows: count, hasUnknown }, rows, width, height) {
  const bits = Math.min(step, TILE);
  const [side, mask] = [TILE / bits, bits < 32 ? (1 << bits) - 1 : -1];
  /** @type {(row: number, index: number) => number} */
  const share = (row, index) => {
    const word = rows.getInt32(8 * row + 4 * ((index * bits) >> 5), true);
    const high = bits === TILE ? ones(rows.getInt32(8 * row + 4, true)) : 0;
    return (ones((word >>> (index * bits)) & mask) + high) * side;
  };
  const samples = new Uint8Array(width * height);
  for (let row = 0; row < count; row++) {
    if (rows.getInt32(8 * row) === 0 && rows.getInt32(8 * row + 4) === 0) continue;
    const left = row - (row % side);
    const first = (Math.floor(left / width) * side + (row % side)) * width + (left % width);
    for (let index = 0; index < side; index++) {
      const isUnknown = hasUnknown && share(count + row, index) >= SOLID / 2;
      samples[first + index] = isUnknown ? UNKNOWN : share(row, index);
    }
  }
  return samples;
}

/** The pixel for each value of a sample. */
function palette() {
  const [floor, rock, wall] = ["floor", "rock", "wall"].map(channels);
  const bytes = new Uint8Array(4 * (FACE + 1));
  for (let solid = 0; solid < SOLID; solid++) {
    bytes.set([...floor.map((from, i) => from + ((wall[i] - from) * solid) / SOLID), 255], 4 * solid);
  }
  bytes.set([...rock, 255], 4 * SOLID);
  bytes.set([...wall, 255], 4 * FACE);
  return new Uint32Array(bytes.buffer);
}

/**
 * Solid ground is dark, with a lit face where it meets the open.
 * @param {Excerpt} excerpt
 * @param {Frame} frame
 * @returns {Patch}
 */
function paint(excerpt, { rows, fill }) {
  const { area, step, hasUnknown } = excerpt;
  const [width, height] = [(area[2] - area[0]) / step, (area[3] - area[1]) / step];
  const samples = sample(excerpt, rows, width, height);
  const [data, colours] = [new ImageData(width, height), palette()];
  const pixels = new Uint32Array(data.data.buffer);
  const outside = { open: 0, blocked: SOLID, unknown: UNKNOWN }[fill];
  /** @type {(x: number, y: number) => boolean} */
  const isOpen = (x, y) => {
    return (x < 0 || y < 0 || x >= width || y >= height ? outside : samples[y * width + x]) < SOLID;
  };
  /** @type {(x: number, y: number) => boolean} */
  const hasOpen = (x, y) => isOpen(x - 1, y) || isOpen(x, y) || isOpen(x + 1, y);

  let [left, top, right, bottom] = [width, height, 0, 0];
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++, at++) {
      const value = samples[at];
      const isFace = value === SOLID && (hasOpen(x, y - 1) || hasOpen(x, y) || hasOpen(x, y + 1));
      pixels[at] = colours[isFace ? FACE : value];
      if (value === outside) continue;
      left = Math.min(left, x);
      top = Math.min(top, y);
      right = Math.max(right, x + 1);
      bottom = y + 1;
    }
  }
  const image = Object.assign(document.createElement("canvas"), { width, height });
  contextOf(image).putImageData(data, 0, 0);
  const bounds = [left, top, right, bottom].map((at, edge) => area[edge % 2] + at * step);
  return { area, step, hasUnknown, image, bounds: right > 0 ? /** @type {Area} */ (bounds) : null };
}
