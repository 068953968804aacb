// Talking to the server, and getting its token from the user when it wants one.

import { byId, byIdAs, setText } from "./dom.js";

const TIMEOUT_MS = 6000;
const TOKEN_KEY = "npcgrid-token";

let token = storedToken();
/** @type {Promise<void> | null} Pending while the user is being asked. */
let asking = null;

/** Storage throws where the user has turned it off, and then a token lasts until a reload. */
function storedToken() {
  try {
    return sessionStorage.getItem(TOKEN_KEY) ?? "";
  } catch {
    return "";
  }
}

/** @param {string} text */
export function useToken(text) {
  // No token has any other character, and a header could not carry it.
  token = text.trim().replace(/[^!-~]/g, "?");
  try {
    sessionStorage.setItem(TOKEN_KEY, token);
  } catch {
    // See `storedToken`.
  }
  byIdAs("login", HTMLDialogElement).close();
}

/** @returns {Promise<void>} */
function askForToken() {
  const [dialog, input] = [byIdAs("login", HTMLDialogElement), byIdAs("token", HTMLInputElement)];
  setText("login-error", token ? "The server refused that token." : "");
  input.value = "";
  byId("login-form").onsubmit = (event) => {
    event.preventDefault();
    useToken(input.value);
  };
  dialog.showModal();
  return new Promise((done) => {
    dialog.onclose = () => {
      asking = null;
      done();
    };
  });
}

/**
 * Fetches with the token, for as long as it takes to get the right one. Throws if the server is gone.
 * @param {string} path
 * @param {object} [json] Makes it a POST.
 * @returns {Promise<Response>}
 */
export async function fetchWithToken(path, json) {
  for (;;) {
    await asking;
    const [sent, headers] = [token, new Headers(json && { "Content-Type": "application/json" })];
    if (sent) headers.set("Authorization", `Bearer ${sent}`);
    const [method, body] = json ? ["POST", JSON.stringify(json)] : ["GET", null];
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await fetch(path, { method, headers, body, signal });
    if (response.status !== 401) return response;
    if (sent === token) asking ??= askForToken();
  }
}
