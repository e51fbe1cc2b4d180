// What Label and Check share: the classes, the photos' answers, saving them, and undoing.

import { ClassEditor } from "./classes.js";
import { byId, count, hint, make, number, replaceButtons, showPaths, showProgress } from "./dom.js";
import { shortNames } from "./names.js";
import { Pile } from "./pile.js";
import { get, inTurn, pause, save } from "./server.js";

const CLASS_KEYS = [..."1234567890"];
const BUTTON_LETTERS = 30;
const POLL_MILLISECONDS = 250;

/**
 * A key or a button goes to `screen`, which alone knows which photos are marked. It has
 * `answer(labelOf, event)`, `shown()`, `redraw()`, `reopen()`, `choose(photo, event)` and `listed()`.
 */
export class Desk {
  screen = null;
  overview = null;
  /** By the photo's number. An edit sends these along, so the server can tell if they are outdated. */
  #answers = new Map();
  #edits = 0;
  #undos = [];

  constructor(about) {
    this.pile = new Pile(this, about);
    this.classes = new ClassEditor(async (edit, text) => {
      this.#edited({ edit, text });
      await this.screen.reopen();
    });
    byId("skip").onclick = (event) => this.#click(event, () => "");
    byId("accept").onclick = (event) => this.#click(event, predictedClass);
    byId("label-undo").onclick = () => this.undo();
  }

  /** Whether it has dealt with the key. */
  key(event) {
    if (event.repeat) return false;
    const key = event.key.toLowerCase();
    // By its place too, as some keyboards need Shift for a digit.
    const at = CLASS_KEYS.indexOf(CLASS_KEYS.includes(key) ? key : event.code.replace("Digit", ""));
    const keyed = this.overview.classes[at];
    if (keyed) this.screen.answer(() => keyed.name, event);
    else if (at >= 0) hint(`No class has the key ${CLASS_KEYS[at]}. Press N to add one.`);
    else if (key === "a") this.screen.answer(predictedClass, event);
    else if (key === "s") this.screen.answer(() => "", event);
    else if (key === "u") this.undo();
    else if (key === "n") byId("class-name").focus();
    else if (key === "/") byId("pile-name").select();
    else return false;
    return true;
  }

  answerOf(photo) {
    return this.#answers.get(photo.number) ?? photo.answer;
  }

  /** As `get`, and it notes the answers of the photos that `photosOf` finds in the response. */
  async fetch(path, photosOf) {
    const edits = this.#edits;
    const response = await get(path);
    for (const { number, answer } of photosOf(response)) {
      // An edit that was saved meanwhile is newer than the response.
      if (edits === this.#edits || !this.#answers.has(number)) this.#answers.set(number, answer);
    }
    return response;
  }

  /**
   * Saves `labelOf(photo)` for each photo, where "" skips it. Call it in turn.
   * After an undo, `restore` puts the screen back as it is now.
   */
  async give(photos, labelOf, { isPick = false, restore }) {
    const changes = photos.map((photo) => {
      const [was, label] = [this.answerOf(photo), labelOf(photo)];
      const picked = was.picked || (isPick || !label ? this.overview.picked : "");
      return { number: photo.number, answer: { label, picked }, was };
    });
    const labels = new Set(changes.map(({ answer }) => answer.label || "skipped"));
    const which = photos.length === 1 ? `${photos[0].name} is` : `${count(photos.length, "photo")} are`;
    const text = `${which} ${labels.size === 1 ? [...labels][0] : "labelled"}`;
    const { edit } = await save("PUT", "label/answers", { changes }, text);
    for (const { number, answer } of changes) this.#answers.set(number, answer);
    this.#edited({ edit, text, restore, screen: this.screen, changes });
  }

  undo() {
    inTurn(async () => {
      const last = this.#undos.pop();
      byId("label-undo").disabled = !this.#undos.length;
      if (!last) return hint("There is nothing to undo.");
      await save("DELETE", `label/edits/${last.edit}`, undefined, `undid “${last.text}”`);
      this.#edits += 1;
      for (const { number, was } of last.changes ?? []) this.#answers.set(number, was);
      await (last.screen === this.screen ? last.restore() : this.screen.reopen());
    });
  }

  /** Shows the classes and the answers as they are now, and moves no photo. False if there are none. */
  async refresh() {
    const overview = await this.#whenPrepared();
    if (!overview) return false;
    this.overview = overview;
    this.#showClasses();
    this.classes.show(overview.classes);
    this.#showCounts();
    this.screen.redraw();
    return true;
  }

  #edited(undo) {
    this.#edits += 1;
    this.#undos.push(undo);
    byId("label-undo").disabled = false;
  }

  #click(event, labelOf) {
    if (event.detail === 2) hint("A double click counts once.");
    else this.screen.answer(labelOf, event);
  }

  async #whenPrepared() {
    for (;;) {
      const query = new URLSearchParams(this.screen.shown().map((photo) => ["shown", photo.number]));
      const overview = await this.fetch(`label/overview?${query}`, ({ shown }) => shown ?? []);
      const { state, error } = overview.preparation;
      byId("preparing").hidden = state === "done";
      byId("labelling").hidden = state !== "done";
      if (state === "done") return overview;
      if (state !== "running") {
        byId("preparing-progress").replaceChildren(make("p", { className: "warning" }, error));
        return null;
      }
      showProgress(byId("preparing-progress"), overview.preparation);
      await pause(POLL_MILLISECONDS);
    }
  }

  /** The counts are set apart, as a button that was replaced halfway through a click would lose it. */
  #showClasses() {
    const { classes } = this.overview;
    const short = shortNames(classes.map(({ name }) => name), BUTTON_LETTERS);
    const buttons = classes.map(({ name }, at) => {
      const key = at < CLASS_KEYS.length ? [make("kbd", {}, CLASS_KEYS[at]), " "] : [];
      const onclick = (event) => this.#click(event, () => name);
      return make("button", { value: name, title: name, onclick }, ...key, make("bdi", {}, short.get(name)), " ", make("small"));
    });
    const none = make("p", { className: "soft" }, "Add a class for each disease that you expect, and one for healthy leaves.");
    replaceButtons(byId("classes"), buttons.length ? buttons : [none]);
    byId("classes").querySelectorAll("small").forEach((tally, at) => {
      Object.assign(tally, { textContent: `(${number(classes[at].labels)})`, title: count(classes[at].labels, "label") });
    });
  }

  #showCounts() {
    const { photos, labelled, leftOut, leftOutCount, paths } = this.overview;
    byId("label-count").textContent = `${number(labelled)} of ${number(photos)} labelled`;
    const [summary, list] = byId("left-out").children;
    byId("left-out").hidden = !leftOutCount;
    summary.textContent = `${count(leftOutCount, "file")} left out`;
    list.replaceChildren(...leftOut.map(([name, cause]) => make("li", {}, `${name}: ${cause}`)));
    showPaths(byId("label-paths"), paths, "label");
  }
}

/** Undefined for a photo that came without a guess. */
export function predictedClass(photo) {
  return photo.predicted;
}
