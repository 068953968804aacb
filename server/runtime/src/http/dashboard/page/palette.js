// What the values of the ground's samples mean, their colours, and the legend that names them.

import { channels, create } from "./dom.js";

/** @import { NamedGround } from "./frame.js" */

/** The numbers of the built-in grounds. */
export const [OPEN, BLOCKED, UNKNOWN] = [0, 1, 2];
/**
 * A sample is from 0 for open to `SOLID`, a wall's `FACE`, a lower storey that shows `BELOW` this
 * one, or `GROUND` plus the number of any other ground.
 */
export const [SOLID, FACE, BELOW, GROUND] = [64, 65, 66, 67];
const MAX_GROUNDS = 64;
/** How many colours the style sheet has for named grounds. */
const TINTS = 8;

/** @param {number} ground Its number. */
export const sampleOf = (ground) => (ground === OPEN ? 0 : ground === BLOCKED ? SOLID : GROUND + ground);

/**
 * The name of each ground's colour in the style sheet.
 * @param {NamedGround[]} grounds
 */
function tints(grounds) {
  let others = 0;
  return grounds.map(({ isOpen }) => (isOpen === null ? `ground-${others++ % TINTS}` : isOpen ? "door-open" : "door-shut"));
}

/**
 * The pixel for each value of a sample. Unknown ground is clear.
 * @param {NamedGround[]} grounds
 */
export function palette(grounds) {
  const [floor, wall] = ["floor", "wall"].map(channels);
  const bytes = new Uint8Array(4 * (GROUND + MAX_GROUNDS));
  /** @type {(sample: number, colour: number[]) => void} */
  const set = (sample, colour) => bytes.set([...colour, 255], 4 * sample);
  for (let solid = 0; solid < SOLID; solid++) {
    set(solid, floor.map((from, i) => from + ((wall[i] - from) * solid) / SOLID));
  }
  set(SOLID, channels("rock"));
  set(FACE, wall);
  set(BELOW, channels("below"));
  tints(grounds).forEach((tint, index) => set(GROUND + grounds[index].number, channels(tint)));
  return new Uint32Array(bytes.buffer);
}

/** @param {NamedGround[]} grounds */
export function legend(grounds) {
  return tints(grounds).map((tint, index) => {
    const { name, isOpen } = grounds[index];
    const entry = create("li", "key", isOpen === null ? name : `${name}, ${isOpen ? "open" : "shut"}`);
    entry.style.setProperty("--key", `var(--${tint})`);
    return entry;
  });
}
