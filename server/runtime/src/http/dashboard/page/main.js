// Starts the page.

import { byId, byIdAs } from "./dom.js";
import { useToken } from "./api.js";
import { listen } from "./gestures.js";
import { showNotFound } from "./inspector.js";
import { WorldMap } from "./map.js";
import { runSliders } from "./sliders.js";
import { watchStatus } from "./status.js";

const MAX_LAYER = 65_535;

const map = new WorldMap();

/** @param {string} text */
function find(text) {
  const isId = /^\d{1,20}$/.test(text) && BigInt(text) < 2n ** 64n;
  map.select(isId ? { npc: text } : null);
  map.follow(isId);
  if (!isId) showNotFound("An id is a whole number from 0 to 2⁶⁴ − 1.");
}

/** Obeys a fragment such as `#token=SECRET&layer=2&npc=17`, which no server or log ever sees. */
function readFragment() {
  // A token may hold a plus sign, which is no space here.
  const fragment = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));
  const [token, layer, npc] = ["token", "layer", "npc"].map((name) => fragment.get(name));
  if (token !== null) {
    useToken(token);
    fragment.delete("token");
    history.replaceState(null, "", fragment.size ? `#${fragment}` : location.pathname);
  }
  if (layer && /^\d+$/.test(layer) && Number(layer) <= MAX_LAYER) map.showLayer(Number(layer));
  if (npc) find(npc);
}

byId("find").onsubmit = (event) => {
  event.preventDefault();
  find(byIdAs("find-id", HTMLInputElement).value.trim());
  byId("map").focus({ preventScroll: true });
};
byId("layer").onchange = () => map.showLayer(Number(byIdAs("layer", HTMLSelectElement).value));
onhashchange = readFragment;

readFragment();
listen(map);
map.start();
watchStatus(runSliders);
