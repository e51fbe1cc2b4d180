// Shows the screen that the address names, and hands it the keys.

import { byId, count } from "./dom.js";
import { LabelScreen } from "./label.js";
import { MeasureScreen } from "./measure.js";
import { ResultsScreen } from "./results.js";
import { get, watchServer } from "./server.js";

watchServer();
const about = await get("about");
const screens = new Map([
  ["label", new LabelScreen(about)],
  ["measure", new MeasureScreen()],
  ["results", new ResultsScreen()],
]);
const current = () => screens.get(location.hash.slice(1));

function showScreen() {
  const id = current() ? location.hash.slice(1) : "start";
  for (const section of document.querySelectorAll("main > section")) section.hidden = section.id !== id;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${id}` ? "page" : null;
  }
  current()?.refresh();
}

function onKey(event) {
  if (event.target.matches("input:not([type]), dialog *")) {
    if (event.key === "Escape" && !event.target.closest("dialog")) event.target.blur();
    return;
  }
  // Some keyboards type [ and ] with Alt or AltGr, which Windows reports as Ctrl and Alt.
  const isShortcut = event.metaKey || event.ctrlKey !== event.altKey;
  if ((event.metaKey || event.ctrlKey) && !event.shiftKey && event.key === "z") {
    event.preventDefault();
    current()?.undo();
  } else if ((!isShortcut || (event.altKey && "[]".includes(event.key))) && current()?.key(event)) {
    event.preventDefault();
  }
}

document.title = byId("title").textContent = `Review: ${about.name}`;
const model = about.model ? `, and the model ${about.model}` : "";
byId("start-photos").textContent = `${count(about.photos, "photo")} in ${about.name}${model}.`;
byId("start-out").textContent = about.out;
addEventListener("hashchange", showScreen);
addEventListener("keydown", onKey);
// Another tab may have made edits meanwhile.
addEventListener("focus", () => current()?.refresh());
showScreen();
