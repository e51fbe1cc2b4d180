// Shows the screen that the address names, and hands it the keys.

import { CheckScreen } from "./check.js";
import { Desk } from "./desk.js";
import { byId, count } from "./dom.js";
import { LabelScreen } from "./label.js";
import { MeasureScreen } from "./measure.js";
import { Options } from "./options.js";
import { ResultsScreen } from "./results.js";
import { get, watchServer } from "./server.js";

const TEXT_BOX = "input:not([type])";

watchServer();
const about = await get("about");
const desk = new Desk(about);
const results = new ResultsScreen();
const options = new Options(() => current()?.refresh());
const screens = new Map([
  ["label", new LabelScreen(desk)],
  ["check", new CheckScreen(desk)],
  ["measure", new MeasureScreen(options)],
  ["results", results],
]);
const current = () => screens.get(location.hash.slice(1));
/** The address changes a moment before the screen does, and a key is for the one that can be seen. */
let shown = null;

function showScreen() {
  shown = current();
  for (const section of document.querySelectorAll("main > section")) {
    section.hidden = section.id !== (shown?.section ?? "start");
  }
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === location.hash ? "page" : null;
  }
  shown?.enter();
}

function onKey(event) {
  if (document.querySelector("dialog[open]") || event.defaultPrevented) return;
  if (event.target.matches(TEXT_BOX)) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const hasControl = (event.metaKey || event.ctrlKey) && !event.shiftKey && !event.altKey;
  // Some keyboards type [ and ] with Alt or AltGr, which Windows reports as Ctrl and Alt.
  const isShortcut = event.metaKey || event.ctrlKey !== event.altKey;
  // A held Enter would click the button that has the focus again and again.
  const isHeld = event.repeat && event.key === "Enter";
  if (hasControl && event.key === "z") shown?.undo();
  else if (hasControl && event.key === "a" && shown?.selectAll) shown.selectAll();
  else if (!isHeld && ((isShortcut && !(event.altKey && "[]".includes(event.key))) || !shown?.key(event))) return;
  event.preventDefault();
}

document.title = byId("title").textContent = `Review: ${about.name}`;
const model = about.model ? `, and the model ${about.model}` : "";
byId("start-photos").textContent = `${count(about.photos, "photo")} in ${about.name}${model}.`;
byId("start-out").textContent = about.out;
byId("start-answers").hidden = !about.model;
addEventListener("hashchange", showScreen);
addEventListener("keydown", onKey);
// Another tab or program may have made edits meanwhile, and Back may bring up a page as it was left.
addEventListener("focus", () => shown?.refresh());
addEventListener("pageshow", (event) => event.persisted && shown?.refresh());
showScreen();
