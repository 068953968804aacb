// The floors of a level with heights, as `scenery.rs` writes them, sorted into storeys.
//
// The server knows no storeys. Here the first is the lowest floor with all that it leads to without
// passing over another, so hills are one storey. The next is found likewise among what is left.

import { BELOW, BLOCKED, SOLID, UNKNOWN, sampleOf } from "./palette.js";

/** @import { Excerpt, Point } from "./frame.js" */

const [GROUND_BITS, FIRST_JOIN, UNDER_SKY, HAS_NEXT, HEIGHT_SHIFT] = [63, 1 << 6, 1 << 10, 1 << 11, 12];
const STEPS_PER_METRE = 16;
const [WEST, EAST, NORTH, SOUTH] = [0, 1, 2, 3];
const MAX_STOREYS = 64;
/** A floor is no upper one if more of it than this has no other beneath. */
const MAX_BARE_SHARE = 0.8;
/** The storey of a floor that has none yet. */
const UNSORTED = 255;

export class Storeys {
  /** @type {number[]} The mean height of each storey, from the first up. */
  heights = [];
  #excerpt;
  #base;
  #headroom;
  /** One for each floor. */
  #words;
  #storey;
  #sampleOf;
  /** By sample: its first floor, and the one after its last. */
  #first;
  #end;
  /** What to add to a sample for its neighbour on each side. */
  #strides;

  /**
   * @param {Excerpt} excerpt
   * @param {{base: number, headroom: number}} floors
   * @param {DataView} bytes
   */
  constructor(excerpt, { base, headroom }, bytes) {
    const [count, samples] = [bytes.byteLength / 4, excerpt.width * excerpt.height];
    this.#excerpt = excerpt;
    this.#base = base;
    this.#headroom = headroom * STEPS_PER_METRE;
    this.#strides = [-1, 1, -excerpt.width, excerpt.width];
    this.#words = new Int32Array(count);
    this.#sampleOf = new Int32Array(count);
    this.#first = new Int32Array(samples);
    this.#end = new Int32Array(samples);
    this.#storey = new Uint8Array(count).fill(UNSORTED);
    for (let floor = 0, first = 0, sample = 0; floor < count; floor++) {
      const word = (this.#words[floor] = bytes.getInt32(4 * floor, true));
      this.#sampleOf[floor] = sample;
      if (word & HAS_NEXT) continue;
      this.#first[sample] = first;
      this.#end[sample++] = word === BLOCKED || word === UNKNOWN ? first : floor + 1;
      first = floor + 1;
    }
    const lowest = this.#first.slice();
    while (this.heights.length < MAX_STOREYS && this.#peel(lowest));
  }

  /** @param {number} floor */
  #height(floor) {
    return this.#words[floor] >> HEIGHT_SHIFT;
  }

  /**
   * The floor of a sample that is nearest to a height, or -1.
   * @param {number} sample
   * @param {number} height
   */
  #nearest(sample, height) {
    let [found, least] = [-1, Infinity];
    for (let floor = this.#first[sample]; floor < this.#end[sample]; floor++) {
      const gap = Math.abs(this.#height(floor) - height);
      if (gap >= least) break;
      found = floor;
      least = gap;
    }
    return found;
  }

  /**
   * The floor that one leads to on a side, or -1.
   * @param {number} floor
   * @param {number} side
   */
  #next(floor, side) {
    if (!(this.#words[floor] & (FIRST_JOIN << side))) return -1;
    return this.#nearest(this.#sampleOf[floor] + this.#strides[side], this.#height(floor));
  }

  /**
   * Adds to `floors` all that they lead to by steps that `take` accepts.
   * @param {number[]} floors
   * @param {(from: number, to: number) => boolean} take
   */
  #flood(floors, take) {
    for (let done = 0; done < floors.length; done++) {
      for (let side = WEST; side <= SOUTH; side++) {
        const next = this.#next(floors[done], side);
        if (next >= 0 && take(floors[done], next)) floors.push(next);
      }
    }
  }

  /**
   * Sorts out the next storey, if there is one.
   * @param {Int32Array} lowest By sample: its lowest floor that is not sorted yet.
   */
  #peel(lowest) {
    // Whatever lies under head height of the lowest room with a floor above is of this storey.
    let cut = Infinity;
    /** @type {number[]} */
    const upper = [];
    lowest.forEach((floor, sample) => {
      if (floor + 1 >= this.#end[sample]) return;
      cut = Math.min(cut, Math.max(this.#height(floor), this.#height(floor + 1) - 0.75 * this.#headroom));
      for (let above = floor + 1; above < this.#end[sample]; above++) upper.push(above);
    });
    /** @type {(floor: number) => boolean} */
    const isLowest = (floor) => lowest[this.#sampleOf[floor]] === floor;

    const isTaken = new Uint8Array(this.#words.length);
    /** @type {(floor: number) => boolean} */
    const mark = (floor) => !isTaken[floor] && Boolean((isTaken[floor] = 1));
    /** @type {(floor: number) => boolean} */
    const take = (floor) => isLowest(floor) && mark(floor);

    // An upper floor stays whole, though parts of it lie over walls and have no floor beneath.
    /** @type {number[][]} */
    const lone = [];
    for (const seed of upper) {
      if (!mark(seed)) continue;
      const whole = [seed];
      this.#flood(whole, (from, to) => {
        if (!isLowest(to)) return this.#storey[to] === UNSORTED && mark(to);
        return this.#height(to) > cut && (!isLowest(from) || this.#height(to) === this.#height(from)) && mark(to);
      });
      const bare = whole.filter(isLowest);
      if (bare.length > MAX_BARE_SHARE * whole.length) lone.push(bare);
    }
    for (const bare of lone) for (const floor of bare) isTaken[floor] = 0;

    /** @type {number[]} */
    const floors = [];
    lowest.forEach((floor, sample) => {
      if (floor < this.#end[sample] && this.#height(floor) <= cut && take(floor)) floors.push(floor);
    });
    this.#flood(floors, (_, to) => take(to));
    if (floors.length === 0) return false;
    let sum = 0;
    for (const floor of floors) {
      this.#storey[floor] = this.heights.length;
      lowest[this.#sampleOf[floor]]++;
      sum += this.#height(floor);
    }
    this.heights.push(this.#base + sum / floors.length / STEPS_PER_METRE);
    return true;
  }

  /**
   * The storey that a point stands on, if a floor is there or just beside it.
   * @param {Point} point
   * @param {number} metres Its height.
   */
  at([x, y], metres) {
    const { origin, side, width, height: rows } = this.#excerpt;
    const [column, row] = [Math.floor((x - origin[0]) / side), Math.floor((y - origin[1]) / side)];
    const height = (metres - this.#base) * STEPS_PER_METRE;
    let [found, least] = [-1, Infinity];
    for (let y = Math.max(row - 1, 0); y <= Math.min(row + 1, rows - 1); y++) {
      for (let x = Math.max(column - 1, 0); x <= Math.min(column + 1, width - 1); x++) {
        const floor = this.#nearest(y * width + x, height);
        if (floor < 0) continue;
        const gap = Math.abs(this.#height(floor) - height) + (x === column && y === row ? 0 : this.#headroom / 2);
        if (gap < least) [found, least] = [floor, gap];
      }
    }
    return found < 0 ? null : Math.min(this.#storey[found], this.heights.length - 1);
  }

  /** @param {number} sample */
  hasFloor(sample) {
    return this.#first[sample] < this.#end[sample];
  }

  /**
   * One storey's samples, the light on each from -1 to 1, and its cliffs as lines between samples.
   * @param {number} storey
   */
  view(storey) {
    const { width, side } = this.#excerpt;
    const shown = this.#first.map((first, sample) => {
      for (let floor = first; floor < this.#end[sample]; floor++) if (this.#storey[floor] === storey) return floor;
      return -1;
    });
    const samples = Uint8Array.from(shown, (floor, sample) => {
      if (floor >= 0) return sampleOf(this.#words[floor] & GROUND_BITS);
      const top = this.#end[sample] - 1;
      if (top < this.#first[sample]) return sampleOf(this.#words[top + 1]);
      return this.#storey[top] < storey && this.#words[top] & UNDER_SKY ? BELOW : SOLID;
    });

    const light = new Float32Array(shown.length);
    /** @type {number[]} The two ends of each. */
    const cliffs = [];
    shown.forEach((floor, sample) => {
      if (floor < 0) return;
      const [x, y] = [sample % width, Math.floor(sample / width)];
      let rise = 0;
      for (let way = WEST; way <= SOUTH; way++) {
        const [next, other] = [this.#next(floor, way), sample + this.#strides[way]];
        const isFar = way === EAST || way === SOUTH;
        if (next >= 0) rise += (isFar ? 1 : -1) * (this.#height(next) - this.#height(floor));
        const isInside = way >= NORTH || x !== (isFar ? width - 1 : 0);
        const isDrop = samples[other] === BELOW || (shown[other] >= 0 && this.#height(shown[other]) <= this.#height(floor));
        const isJoined = next >= 0 && (shown[other] < 0 || shown[other] === next);
        if (isJoined || !isInside || !isDrop) continue;
        const [left, top] = [x + Number(way === EAST), y + Number(way === SOUTH)];
        cliffs.push(left, top, left + Number(way >= NORTH), top + Number(way < NORTH));
      }
      // From the north-west.
      light[sample] = Math.tanh(rise / (2 * side * STEPS_PER_METRE));
    });
    return { samples, light, cliffs };
  }
}
