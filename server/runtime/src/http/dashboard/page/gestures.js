// Mouse, touch and keys on the map.

import { byId } from "./dom.js";
import { distance } from "./geometry.js";

/** @import { Point } from "./frame.js" */
/** @import { WorldMap } from "./map.js" */

/** A press that strays further than this is a drag. */
const CLICK_PIXELS = 5;
const KEY_PIXELS = 80;
const ZOOM_STEP = 1.6;
/** How far from an NPC a mouse and a finger may land. */
const [MOUSE_REACH, FINGER_REACH] = [12, 24];

/** @param {WorldMap} map */
export function listen(map) {
  const { camera } = map;
  const canvas = byId("map");
  /** @type {Map<number, Point>} */
  const pointers = new Map();
  /** @type {Point | null} Where a press began that may yet be a click. */
  let press = null;
  /** @type {(event: MouseEvent) => Point} */
  const pixel = (event) => [event.offsetX, event.offsetY];

  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pixel(event));
    press = pointers.size === 1 ? pixel(event) : null;
  };
  canvas.onpointermove = (event) => {
    const [from, to] = [pointers.get(event.pointerId), pixel(event)];
    if (!from) return void canvas.classList.toggle("over", map.npcAt(to, MOUSE_REACH) !== null);
    if (press && distance(press, to) <= CLICK_PIXELS) return;
    press = null;
    const other = [...pointers.values()].find((pointer) => pointer !== from);
    pointers.set(event.pointerId, to);
    if (other) {
      // The world stays under both fingers, but for any twist.
      camera.zoomAtOnce(Math.max(distance(to, other), 1) / Math.max(distance(from, other), 1), other);
    } else {
      map.pan(to[0] - from[0], to[1] - from[1]);
    }
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    const reach = event.pointerType === "mouse" ? MOUSE_REACH : FINGER_REACH;
    if (press && event.type === "pointerup") map.pick(press, reach);
    pointers.delete(event.pointerId);
    press = null;
  };
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32);
      // A pinch on a touchpad comes as small steps with the control key down.
      camera.zoom(Math.exp(-pixels / (event.ctrlKey ? 100 : 300)), pixel(event));
    },
    { passive: false },
  );

  /** @type {Record<string, (() => void) | undefined>} */
  const keys = {
    ArrowLeft: () => map.pan(KEY_PIXELS, 0),
    ArrowRight: () => map.pan(-KEY_PIXELS, 0),
    ArrowUp: () => map.pan(0, KEY_PIXELS),
    ArrowDown: () => map.pan(0, -KEY_PIXELS),
    "+": () => camera.zoom(ZOOM_STEP),
    "=": () => camera.zoom(ZOOM_STEP),
    "-": () => camera.zoom(1 / ZOOM_STEP),
    0: () => map.fit(),
    PageUp: () => map.climb(1),
    PageDown: () => map.climb(-1),
    f: () => map.follow(!map.isFollowing),
    Enter: () => map.pick([camera.width / 2, camera.height / 2], Infinity),
    Escape: () => map.select(null),
  };
  document.onkeydown = (event) => {
    const action = keys[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    const owners = event.key === "Enter" ? "input, select, button" : "input, select, dialog";
    const isOwned = event.target instanceof Element && event.target.closest(owners);
    const isIdle = event.key.startsWith("Page") && byId("storeys").hidden;
    if (!action || isIdle || isOwned || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
  const buttons = { "zoom-in": "+", "zoom-out": "-", fit: "0", follow: "f", close: "Escape" };
  const storeys = { "storey-up": "PageUp", "storey-down": "PageDown" };
  for (const [id, key] of Object.entries({ ...buttons, ...storeys })) byId(id).onclick = () => keys[key]?.();
}
