// Numbers, points and areas, in metres or in pixels.

/** @import { Area, Point } from "./frame.js" */

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** @param {number[]} vector */
export const magnitude = ([x, y]) => Math.hypot(x, y);

/** @type {(a: Point, b: Point) => number} */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/**
 * Places points by how far they are from `origin`, along a direction and to its side.
 * @param {Point} origin
 * @param {number[]} direction Of length 1.
 * @returns {(along: number, aside: number) => Point}
 */
export function facing([x, y], [right, down]) {
  return (along, aside) => [x + right * along - down * aside, y + down * along + right * aside];
}

/**
 * @param {Area} outer
 * @param {Area} inner
 */
export function contains(outer, inner) {
  return inner.every((at, edge) => (edge < 2 ? at >= outer[edge] : at <= outer[edge]));
}

/**
 * @param {Area | null} a
 * @param {Area | null} b
 * @returns {Area | null}
 */
export function union(a, b) {
  if (!a || !b) return a ?? b;
  return [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.max(a[2], b[2]), Math.max(a[3], b[3])];
}
