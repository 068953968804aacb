// The shapes that stand for entities.

import { channels } from "./dom.js";

/** @import { Point } from "./frame.js" */

/** @typedef {(ctx: CanvasRenderingContext2D, x: number, y: number, radius: number) => void} Shape */

/** @type {Shape} */
function square(ctx, x, y, radius) {
  ctx.fillRect(x - 0.9 * radius, y - 0.9 * radius, 1.8 * radius, 1.8 * radius);
}

/** @type {Shape} */
function disc(ctx, x, y, radius) {
  ctx.beginPath();
  ctx.arc(x, y, radius, 0, 2 * Math.PI);
  ctx.fill();
}

/** @type {Shape} */
function ringed(ctx, x, y, radius) {
  disc(ctx, x, y, radius);
  ctx.beginPath();
  ctx.arc(x, y, radius + Math.min(radius, 3), 0, 2 * Math.PI);
  ctx.stroke();
}

/** @type {(corners: Point[]) => Shape} */
const polygon = (corners) => (ctx, x, y, radius) => {
  ctx.beginPath();
  for (const [right, down] of corners) ctx.lineTo(x + right * radius, y + down * radius);
  ctx.fill();
};

/** For each of the `LOOKS`. */
export const SHAPES = [
  disc,
  square,
  polygon([[0, -1.3], [1.2, 0.9], [-1.2, 0.9]]),
  ringed,
  polygon([[0, -1.3], [1.3, 0], [0, 1.3], [-1.3, 0]]),
];

/** Squares written straight into pixels, which for a crowd is far cheaper than a call for each. */
export class PixelBuffer {
  #image = new ImageData(1, 1);

  /** @param {CanvasRenderingContext2D} ctx */
  clear({ canvas: { width, height } }) {
    if (this.#image.width === width && this.#image.height === height) this.#image.data.fill(0);
    else this.#image = new ImageData(width, height);
  }

  /**
   * @param {string} name A colour's.
   * @returns {Shape}
   */
  brush(name) {
    const [{ width, height, data }, ratio] = [this.#image, devicePixelRatio];
    const pixels = new Uint32Array(data.buffer);
    const [ink] = new Uint32Array(Uint8Array.of(...channels(name), 255).buffer);
    return (_, x, y, radius) => {
      const side = Math.max(1, Math.round(1.8 * radius * ratio));
      const left = Math.round(x * ratio - side / 2);
      const top = Math.round(y * ratio - side / 2);
      const right = Math.min(left + side, width);
      for (let row = Math.max(top, 0); row < Math.min(top + side, height); row++) {
        for (let column = Math.max(left, 0); column < right; column++) pixels[row * width + column] = ink;
      }
    };
  }

  /** @param {CanvasRenderingContext2D} ctx */
  show(ctx) {
    ctx.putImageData(this.#image, 0, 0);
  }
}
