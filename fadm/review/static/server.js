// Requests, and what the user is told when one fails.

import { byId, hint } from "./dom.js";

const STOPPED =
  "The review has stopped, so nothing more can be saved. Your earlier work is safe. " +
  "Start it again as before, and open its new address.";
const LEAVING_MILLISECONDS = 1000;
const WATCH_MILLISECONDS = 3000;

export class Stopped extends Error {}

/** Gives the response, or throws an error whose message is for the user. */
export async function request(method, path, body) {
  const options = { method };
  if (body !== undefined) {
    options.body = JSON.stringify(body);
    options.headers = { "Content-Type": "application/json" };
  }
  const response = await fetch(path, options).catch(() => null);
  // Firefox fails the requests of a page that is being reloaded, which will be gone by then.
  if (!response) await pause(LEAVING_MILLISECONDS);
  // A server that has been started again has another token.
  if (!response || response.status === 403) throw new Stopped(STOPPED);
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export async function get(path) {
  return (await request("GET", path)).json();
}

/** Null if there is no such picture. */
export async function getPicture(path) {
  const response = await request("GET", path);
  return response.status === 204 ? null : createImageBitmap(await response.blob());
}

let unsaved = 0;
let lastEdit = Promise.resolve();

/**
 * Runs `action` after all earlier edits, so that they are saved in the order they were made.
 * An error is shown to the user or, with `rethrow`, left to the caller.
 */
export function inTurn(action, { rethrow = false } = {}) {
  unsaved += 1;
  hint("");
  const done = lastEdit.then(action).finally(() => (unsaved -= 1));
  lastEdit = done.catch(rethrow ? () => {} : showProblem);
  return rethrow ? done : lastEdit;
}

/** Sends an edit, and says `done` only once the server has saved it. */
export async function save(method, path, body, done) {
  showStatus("Saving…");
  try {
    const answer = await (await request(method, path, body)).json();
    hideProblem();
    showStatus(`Saved: ${done}`);
    return answer;
  } catch (error) {
    showStatus("Not saved");
    throw error;
  }
}

function showStatus(text) {
  byId("status").textContent = byId("status").title = text;
}

export function showProblem(error) {
  byId("problem-text").textContent = error.message;
  byId("problem-close").hidden = error instanceof Stopped;
  byId("problem").hidden = false;
}

function hideProblem() {
  byId("problem").hidden = true;
}

/** Tells the user soon after the server has stopped, and not only at their next edit. */
export function watchServer() {
  byId("problem-close").addEventListener("click", hideProblem);
  setInterval(() => {
    if (document.hidden) return;
    get("about").then(() => {
      if (byId("problem-text").textContent === STOPPED) hideProblem();
    }, showProblem);
  }, WATCH_MILLISECONDS);
  addEventListener("beforeunload", (event) => {
    if (unsaved) event.preventDefault();
  });
  addEventListener("unhandledrejection", (event) => {
    if (event.reason instanceof Stopped) event.preventDefault();
    showProblem(event.reason);
  });
}

/** Wraps `refresh`, so that calls made while it runs lead to only one more run. */
export function coalesced(refresh) {
  let running = null;
  let waiting = null;
  const run = () => {
    if (!running) return (running = refresh().finally(() => (running = null)));
    const again = () => {
      waiting = null;
      return run();
    };
    return (waiting ??= running.then(again, again));
  };
  return run;
}

export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
