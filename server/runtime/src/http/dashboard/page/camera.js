// Which part of the world is on the screen. Only offsets from its middle ever reach the canvas,
// whose single precision could not place a dot far from the origin.

import { clamp } from "./geometry.js";

/** @import { Area, Point } from "./frame.js" */

const WORLD_METRES = 1e9;
const [MIN_SCALE, MAX_SCALE] = [1e-7, 160];
/** A fit leaves this many pixels round the world, and shows no less than this many metres. */
const [FIT_MARGIN, MIN_FIT_METRES] = [24, 24];
const EASING_MS = 70;

export class Camera {
  x = 0;
  y = 0;
  /** Pixels to a metre. */
  scale = 8;
  width = 1;
  height = 1;
  /** Whether it has changed since the ground was drawn. */
  hasMoved = true;
  /** @type {{scale: number, about: Point} | null} A zoom under way, and the pixel that stays put. */
  #zoom = null;

  /** @param {number} x */
  column = (x) => (x - this.x) * this.scale + this.width / 2;
  /** @param {number} y */
  row = (y) => (y - this.y) * this.scale + this.height / 2;

  /**
   * @param {number[]} point
   * @returns {Point}
   */
  pixel([x, y]) {
    return [this.column(x), this.row(y)];
  }

  /**
   * What is in view, and for `margin` pixels round it.
   * @param {number} margin
   * @returns {Area}
   */
  area(margin) {
    const [x, y] = [this.width, this.height].map((side) => (side / 2 + margin) / this.scale);
    return [this.x - x, this.y - y, this.x + x, this.y + y];
  }

  /**
   * The same in whole cells, within the world.
   * @param {number} margin
   */
  cells(margin) {
    const round = [Math.floor, Math.floor, Math.ceil, Math.ceil];
    const edges = this.area(margin).map((at, edge) => round[edge](at));
    return /** @type {Area} */ (edges.map((at) => clamp(at, -WORLD_METRES, WORLD_METRES + 1)));
  }

  /**
   * @param {number} width
   * @param {number} height
   */
  resize(width, height) {
    [this.width, this.height, this.hasMoved] = [Math.max(width, 1), Math.max(height, 1), true];
  }

  /** @param {Point} point */
  centreOn(point) {
    const [x, y] = point.map((at) => clamp(at, -WORLD_METRES, WORLD_METRES));
    this.hasMoved ||= x !== this.x || y !== this.y;
    [this.x, this.y] = [x, y];
  }

  /**
   * Drags the world by so many pixels.
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    this.centreOn([this.x - right / this.scale, this.y - down / this.scale]);
  }

  /**
   * @param {number} factor
   * @param {Point} about
   */
  zoomAtOnce(factor, [column, row]) {
    const [right, down] = [column - this.width / 2, row - this.height / 2];
    this.pan(-right, -down);
    [this.scale, this.hasMoved] = [clamp(this.scale * factor, MIN_SCALE, MAX_SCALE), true];
    this.pan(right, down);
  }

  /**
   * @param {number} factor
   * @param {Point} about
   */
  zoom(factor, about = [this.width / 2, this.height / 2]) {
    const scale = clamp((this.#zoom ?? this).scale * factor, MIN_SCALE, MAX_SCALE);
    this.#zoom = { scale, about };
  }

  /** @param {Area} area */
  fit([left, top, right, bottom]) {
    /** @type {(pixels: number, metres: number) => number} */
    const scale = (pixels, metres) => (pixels - 2 * FIT_MARGIN) / Math.max(metres, MIN_FIT_METRES);
    const most = Math.min(scale(this.width, right - left), scale(this.height, bottom - top));
    [this.scale, this.hasMoved, this.#zoom] = [clamp(most, MIN_SCALE, MAX_SCALE), true, null];
    this.centreOn([(left + right) / 2, (top + bottom) / 2]);
  }

  /** @param {number} milliseconds Since the last call. */
  advance(milliseconds) {
    if (!this.#zoom) return;
    const left = this.#zoom.scale / this.scale;
    const isLast = Math.abs(Math.log(left)) < 0.005;
    const share = isLast ? 1 : 1 - Math.exp(-milliseconds / EASING_MS);
    this.zoomAtOnce(left ** share, this.#zoom.about);
    if (isLast) this.#zoom = null;
  }
}
