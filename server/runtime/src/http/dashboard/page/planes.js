// The samples of a flat map, from the planes of bits that `scenery.rs` writes.

import { BLOCKED, GROUND, SOLID } from "./palette.js";

/** @import { Excerpt } from "./frame.js" */

const TILE = 64;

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
 */
export function samplePlanes({ step, width, height, planes }, rows) {
  const bits = Math.min(step, TILE);
  const [side, mask] = [TILE / bits, bits < 32 ? (1 << bits) - 1 : -1];
  const count = (width / side) * height;
  /** @type {(at: number, index: number) => number} */
  const share = (at, index) => {
    const word = rows.getInt32(at + 4 * ((index * bits) >> 5), true);
    const high = bits === TILE ? ones(rows.getInt32(at + 4, true)) : 0;
    return (ones((word >>> (index * bits)) & mask) + high) * side;
  };
  const samples = new Uint8Array(width * height);
  planes.forEach((ground, plane) => {
    for (let row = 0, at = 8 * count * plane; row < count; row++, at += 8) {
      if (rows.getInt32(at) === 0 && rows.getInt32(at + 4) === 0) continue;
      const left = row - (row % side);
      const first = (Math.floor(left / width) * side + (row % side)) * width + (left % width);
      for (let index = 0; index < side; index++) {
        if (ground === BLOCKED) samples[first + index] = share(at, index);
        else if (share(at, index) >= SOLID / 2) samples[first + index] = GROUND + ground;
      }
    }
  });
  return samples;
}
