// The entities on the map, which glide from where they were drawn to where the last frame has them.

import { colour } from "./dom.js";
import { Dots, LOOKS, PLAYER } from "./frame.js";
import { clamp } from "./geometry.js";
import { SHAPES, PixelBuffer } from "./shapes.js";

/** @import { Camera } from "./camera.js" */
/** @import { Area, Point } from "./frame.js" */
/** @import { Shape } from "./shapes.js" */

/** Anything faster, in metres a second, has teleported or is a newcomer with an old key. */
const MAX_SPEED = 60;
/** A glide lasts this much longer than the wait for a frame, so that a late one stops nothing. */
const SLACK = 1.25;
/** Past this many dots, all but players are written straight into pixels. */
const MAX_SHAPES = 4000;
/** The opacity of what is on another storey. */
export const FAINT = 0.16;

export class Crowd {
  #dots = new Dots(0);
  /** @type {Map<number, number>} By key. */
  #indices = new Map();
  /** How far each dot was from its place when the frame came. */
  #lag = { x: new Float32Array(0), y: new Float32Array(0) };
  /** The share of that which is left. */
  #left = 0;
  #arrivedAt = 0;
  #intervalMs = 100;
  #pixels = new PixelBuffer();
  /** Which dots are on another storey than the one shown. */
  #isElsewhere = new Uint8Array(0);

  /**
   * @param {Dots} dots
   * @param {number} now
   */
  take(dots, now) {
    const waited = clamp(now - this.#arrivedAt, 50, 2000);
    const reach = (MAX_SPEED * (waited + this.#intervalMs)) / 1000;
    const lag = { x: new Float32Array(dots.count), y: new Float32Array(dots.count) };
    const indices = new Map();
    for (let i = 0; i < dots.count; i++) {
      indices.set(dots.key[i], i);
      const old = this.#indices.get(dots.key[i]);
      if (old === undefined) continue;
      const x = this.#x(old) - dots.x[i];
      const y = this.#y(old) - dots.y[i];
      if (x * x + y * y > reach * reach) continue;
      lag.x[i] = x;
      lag.y[i] = y;
    }
    this.#intervalMs += 0.3 * (waited - this.#intervalMs);
    [this.#dots, this.#indices, this.#lag, this.#left, this.#arrivedAt] = [dots, indices, lag, 1, now];
  }

  /** @param {(point: Point, height: number) => boolean} isElsewhere */
  sift(isElsewhere) {
    const { x, y, height } = this.#dots;
    this.#isElsewhere = Uint8Array.from(height, (its, i) => Number(isElsewhere([x[i], y[i]], its)));
  }

  /** @param {number} key */
  isElsewhere(key) {
    return Boolean(this.#isElsewhere[this.#indices.get(key) ?? -1]);
  }

  /**
   * Returns whether anything may have moved.
   * @param {number} now
   */
  advance(now) {
    const wasMoving = this.#left > 0;
    this.#left = clamp(1 - (now - this.#arrivedAt) / (SLACK * this.#intervalMs), 0, 1);
    return wasMoving;
  }

  /** @param {number} i */
  #x(i) {
    return this.#dots.x[i] + this.#lag.x[i] * this.#left;
  }

  /** @param {number} i */
  #y(i) {
    return this.#dots.y[i] + this.#lag.y[i] * this.#left;
  }

  /**
   * Where an entity is drawn, if it is.
   * @param {number | undefined} key
   * @returns {Point | null}
   */
  place(key) {
    const i = this.#indices.get(key ?? -1);
    return i === undefined ? null : [this.#x(i), this.#y(i)];
  }

  /** @returns {Area | null} */
  get bounds() {
    const { count, x, y } = this.#dots;
    return count > 0 ? [Math.min(...x), Math.min(...y), Math.max(...x), Math.max(...y)] : null;
  }

  /**
   * The key of the NPC nearest to a pixel, if its body is within `reach` pixels.
   * @param {Camera} camera
   * @param {Point} pixel
   * @param {number} reach
   */
  nearest(camera, [column, row], reach) {
    const { count, key, look, radius } = this.#dots;
    let found = null;
    for (let i = 0; i < count; i++) {
      const centre = Math.hypot(camera.column(this.#x(i)) - column, camera.row(this.#y(i)) - row);
      const gap = centre - radius[i] * camera.scale;
      if (look[i] < PLAYER && !this.#isElsewhere[i] && gap < reach) [found, reach] = [key[i], gap];
    }
    return found;
  }

  /**
   * Returns how many dots are in view.
   * @param {CanvasRenderingContext2D} ctx
   * @param {Camera} camera
   */
  draw(ctx, camera) {
    const { count, look, radius } = this.#dots;
    // The fewer there are, the larger each must be to be seen.
    const least = clamp(60 / Math.sqrt(count), 1.1, 4);
    let drawn = 0;
    /** @type {(its: number, shape: Shape, elsewhere?: number) => void} */
    const drawAll = (its, shape, elsewhere = 0) => {
      for (let i = 0; i < count; i++) {
        if (look[i] !== its || (this.#isElsewhere[i] ?? 0) !== elsewhere) continue;
        const size = Math.max(radius[i] * camera.scale, least);
        const x = camera.column(this.#x(i));
        const y = camera.row(this.#y(i));
        if (x < -size || y < -size || x > camera.width + size || y > camera.height + size) continue;
        shape(ctx, x, y, size);
        drawn++;
      }
    };

    const asPixels = count > MAX_SHAPES ? [...LOOKS.keys()].filter((its) => its !== PLAYER) : [];
    if (asPixels.length > 0) {
      this.#pixels.clear(ctx);
      for (const its of asPixels) drawAll(its, this.#pixels.brush(LOOKS[its]));
      this.#pixels.show(ctx);
    }
    ctx.lineWidth = 1;
    LOOKS.forEach((name, its) => {
      ctx.fillStyle = ctx.strokeStyle = colour(name);
      if (asPixels.includes(its)) return;
      ctx.globalAlpha = FAINT;
      drawAll(its, SHAPES[its], 1);
      ctx.globalAlpha = 1;
      drawAll(its, SHAPES[its]);
    });
    return drawn;
  }
}
