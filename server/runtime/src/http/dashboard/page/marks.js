// The marks that stand for entities.

import { channels } from "./dom.js";

/** @import { Point } from "./frame.js" */

/** @typedef {(pen: CanvasRenderingContext2D, x: number, y: number, radius: number) => void} Shape */

/** @type {Shape} */
function square(pen, x, y, radius) {
  pen.fillRect(x - 0.9 * radius, y - 0.9 * radius, 1.8 * radius, 1.8 * radius);
}

/** @type {Shape} */
function disc(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

/** @type {Shape} */
function ringed(pen, x, y, radius) {
  disc(pen, x, y, radius);
  pen.beginPath();
  pen.arc(x, y, radius + Math.min(radius, 3), 0, 2 * Math.PI);
  pen.stroke();
}

/** @type {(corners: Point[]) => Shape} */
const polygon = (corners) => (pen, x, y, radius) => {
  pen.beginPath();
  for (const [right, down] of corners) pen.lineTo(x + right * radius, y + down * radius);
  pen.fill();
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
export class Stipple {
  #image = new ImageData(1, 1);

  /** @param {CanvasRenderingContext2D} pen */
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

  /** @param {CanvasRenderingContext2D} pen */
  show(pen) {
    pen.putImageData(this.#image, 0, 0);
  }
}
