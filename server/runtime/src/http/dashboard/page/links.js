// Links: a ring at each end, and an arrow for each way that can be taken.

import { colour } from "./dom.js";
import { FAINT } from "./crowd.js";
import { distance, facing } from "./geometry.js";

/** @import { Camera } from "./camera.js" */
/** @import { Link, LinkEnd, Point } from "./frame.js" */

const [RING_PIXELS, HEAD_PIXELS] = [5, 8];
/** Past this many labels the rest are left out. */
const MAX_LABELS = 60;

/**
 * Adds a line from one ring to another, with a head at the second.
 * @param {CanvasRenderingContext2D} ctx
 * @param {Point} from
 * @param {Point} to
 * @param {number} reach How much of it is drawn at most, or its dashes could be endless.
 */
function arrow(ctx, from, to, reach) {
  const length = distance(from, to);
  if (length <= 2 * RING_PIXELS) return;
  const back = facing(to, [(from[0] - to[0]) / length, (from[1] - to[1]) / length]);
  for (const [start, end] of length > 2 * reach ? [[0, reach], [length - reach, length]] : [[0, length]]) {
    ctx.moveTo(...back(Math.max(start, RING_PIXELS), 0));
    ctx.lineTo(...back(Math.min(end, length - RING_PIXELS), 0));
  }
  const head = Math.min(HEAD_PIXELS, length / 2 - RING_PIXELS);
  ctx.moveTo(...back(RING_PIXELS + head, 0.6 * head));
  ctx.lineTo(...back(RING_PIXELS, 0));
  ctx.lineTo(...back(RING_PIXELS + head, -0.6 * head));
}

/**
 * What the picture cannot say about the end `index` of a link, as in "to layer 2, off".
 * @param {Link} link
 * @param {number} index
 * @param {(end: LinkEnd) => number | null} storeyOf
 */
export function caption({ ends, isTwoWay, isOn }, index, storeyOf) {
  const [here, there] = [ends[index], ends[1 - index]];
  const way = isTwoWay ? "to and from" : index === 0 ? "to" : "from";
  const storey = here.layer === there.layer ? storeyOf(there) : null;
  const words = [];
  if (here.layer !== there.layer) words.push(`${way} layer ${there.layer}`);
  else if (storey !== null && storey !== storeyOf(here)) words.push(`${way} storey ${storey + 1}`);
  if (!isOn && (index === 0 || words.length > 0)) words.push("off");
  return words.join(", ");
}

/**
 * @param {CanvasRenderingContext2D} ctx
 * @param {Camera} camera
 * @param {Link[]} links
 * @param {{layer: number, storey: number, storeyOf: (end: LinkEnd) => number | null}} view
 */
export function drawLinks(ctx, camera, links, { layer, storey, storeyOf }) {
  /** @type {(end: LinkEnd) => boolean} */
  const isShown = (end) => end.layer === layer && (storeyOf(end) ?? storey) === storey;
  const reach = 2 * (camera.width + camera.height);
  let labels = 0;
  ctx.save();
  [ctx.lineWidth, ctx.font, ctx.textBaseline] = [2, "11px Inter, system-ui, sans-serif", "middle"];
  for (const link of links) {
    const { ends, isTwoWay, isOn } = link;
    const pixels = ends.map(({ at }) => camera.pixel(at));
    ctx.strokeStyle = ctx.fillStyle = colour(isOn ? "link" : "link-off");
    ctx.globalAlpha = ends.some(isShown) ? 1 : FAINT;
    ctx.setLineDash(isOn ? [] : [4, 3]);
    ctx.beginPath();
    if (ends[0].layer === ends[1].layer) {
      arrow(ctx, pixels[0], pixels[1], reach);
      if (isTwoWay) arrow(ctx, pixels[1], pixels[0], reach);
    }
    ends.forEach((end, index) => {
      const [x, y] = pixels[index];
      if (end.layer !== layer) return;
      ctx.moveTo(x + RING_PIXELS, y);
      ctx.arc(x, y, RING_PIXELS, 0, 2 * Math.PI);
      // An end at which the link can be entered is filled in.
      if (index === 0 || isTwoWay) ctx.fillRect(x - 2, y - 2, 4, 4);
      const isInView = x > 0 && y > 0 && x < camera.width && y < camera.height;
      const text = isInView && isShown(end) && caption(link, index, storeyOf);
      // On the side that is away from the other end.
      const side = ends[0].layer === ends[1].layer && pixels[1 - index][0] > x ? -1 : 1;
      ctx.textAlign = side < 0 ? "right" : "left";
      if (text && labels++ < MAX_LABELS) ctx.fillText(text, x + 2 * side * RING_PIXELS, y);
    });
    ctx.stroke();
  }
  ctx.restore();
}
