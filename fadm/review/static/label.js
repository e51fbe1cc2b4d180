// Label: the photo that is most worth a label, and the buttons that give it one.

import { ClassEditor } from "./classes.js";
import { byId, count, make, percent, press, replaceButtons, showProgress } from "./dom.js";
import { Piles } from "./piles.js";
import { Stopped, coalesced, get, getPicture, inTurn, pause, save } from "./server.js";
import { Viewer } from "./viewer.js";

const CLASS_KEYS = [..."1234567890"];
const POLL_MILLISECONDS = 250;

export class LabelScreen {
  #overview = null;
  /** The photo on the screen. It is null from an answer until the next photo can be seen. */
  #shown = null;
  /** A photo that the user chose, in place of the next pick. */
  #chosen = null;
  #lastAsked = null;
  #hasDetail = false;
  /** Functions that each take back one edit. */
  #undos = [];

  constructor(about) {
    this.viewer = new Viewer(byId("label-viewer"), byId("label-zoom"));
    this.viewer.onZoom = () => this.#loadDetail();
    this.piles = new Piles(about, (photo) => this.#choose(photo));
    this.classes = new ClassEditor(async (undo) => {
      this.#undos.push(undo);
      await this.refresh();
    });
    this.refresh = coalesced(() => this.#refresh());
    byId("skip").onclick = (event) => this.#answerClick(event, "");
    byId("label-undo").onclick = () => this.undo();
    byId("label-back").onclick = () => this.#choose(null);
  }

  key(event) {
    const key = event.key.toLowerCase();
    if (!this.#overview) return false;
    if (this.viewer.key(event)) return true;
    if (event.repeat) return false;
    // By its place too, as some keyboards need Shift for a digit.
    const digit = CLASS_KEYS.includes(key) ? key : event.code.replace("Digit", "");
    const keyed = this.#overview.classes[CLASS_KEYS.indexOf(digit)];
    if (keyed) this.#answer(keyed.name);
    else if (key === "s") this.#answer("");
    else if (key === "u") this.undo();
    else if (key === "n") byId("class-name").focus();
    else if (key === "escape") this.#choose(null);
    else return false;
    return true;
  }

  undo() {
    inTurn(async () => {
      try {
        await this.#undos.pop()?.();
      } finally {
        await this.refresh();
      }
    });
  }

  /** The second half of a double click would label a photo that the user has not seen. */
  #answerClick(event, label) {
    if (event.detail < 2) this.#answer(label);
  }

  /** With no label, the photo is skipped. */
  #answer(label) {
    const photo = this.#shown;
    if (!photo) return;
    const was = photo.answer;
    const picked = was.picked || (this.#chosen && label ? "" : this.#overview.picked);
    const answer = { label, picked };
    const path = `label/photos/${photo.number}/answer`;
    this.#shown = null;
    inTurn(async () => {
      try {
        await save("PUT", path, { answer, was }, `${photo.name} is ${label || "skipped"}`);
        this.#undos.push(async () => {
          await save("PUT", path, { answer: was, was: answer }, `${photo.name} is as before`);
          this.#chosen = photo;
        });
      } finally {
        this.#chosen = null;
        await this.refresh();
      }
    });
  }

  #choose(photo) {
    this.#chosen = photo;
    this.#show(photo ?? this.#overview.next);
  }

  async #refresh() {
    const chosen = this.#chosen;
    const overview = await this.#whenPrepared(chosen);
    if (!overview) return;
    this.#overview = overview;
    if (this.#chosen === chosen) this.#chosen = overview.chosen;
    if (this.#chosen?.number === overview.next?.number) this.#chosen = null;
    this.#showClasses();
    this.classes.show(overview.classes);
    byId("label-undo").disabled = !this.#undos.length;
    await this.#show(this.#chosen ?? overview.next);
    // After the photo, which must not wait for it.
    this.piles.refresh(overview);
  }

  /** Null if the photos cannot be used. */
  async #whenPrepared(chosen) {
    for (;;) {
      const overview = await get(`label/overview?chosen=${chosen?.number ?? ""}`);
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

  #showClasses() {
    const buttons = this.#overview.classes.map(({ name, labels }, at) => {
      const key = at < CLASS_KEYS.length ? [make("kbd", {}, CLASS_KEYS[at]), " "] : [];
      const tally = make("small", { title: count(labels, "label") }, `(${labels})`);
      const onclick = (event) => this.#answerClick(event, name);
      return make("button", { value: name, onclick }, ...key, make("bdi", {}, name), " ", tally);
    });
    const hint = make("p", { className: "soft" }, "Add a class for each disease that you expect, and one for healthy leaves.");
    replaceButtons(byId("classes"), buttons.length ? buttons : [hint]);
  }

  async #show(photo) {
    const isOnScreen = photo && photo.number === this.#shown?.number;
    this.#lastAsked = photo;
    if (!photo) {
      this.viewer.say("Every photo has a label or was skipped. You can now save the model.");
    } else if (!isOnScreen) {
      this.#shown = null;
      const picture = await getPicture(`label/photos/${photo.number}/large.jpg`).catch((error) => error);
      if (picture instanceof Stopped) throw picture;
      if (this.#lastAsked !== photo) return;
      if (picture instanceof Error) this.viewer.say(`This photo cannot be shown: ${picture.message}.`);
      else this.viewer.show(picture);
      this.#hasDetail = false;
    }
    this.#shown = photo;
    byId("label-name").textContent = byId("label-name").title = photo?.name ?? "";
    byId("label-why").textContent = photo ? this.#why(photo) : "";
    byId("label-back").hidden = !this.#chosen;
    byId("skip").disabled = !photo;
    press(byId("classes"), photo?.answer.label);
    this.piles.mark(photo?.number);
  }

  /** A pick comes without the model's guess, which would sway the label. */
  #why({ answer, predicted, confidence }) {
    if (answer.label) return `You labelled it ${answer.label}.`;
    if (answer.picked) return "You skipped it.";
    if (predicted) return `Sorted as ${predicted}, ${percent(confidence)} sure. Which class is it?`;
    return "Which class is it?";
  }

  async #loadDetail() {
    const photo = this.#shown;
    if (!photo || this.#hasDetail || this.viewer.scale * devicePixelRatio <= 1) return;
    this.#hasDetail = true;
    const picture = await getPicture(`label/photos/${photo.number}/full.jpg`);
    if (this.#shown?.number === photo.number) this.viewer.replace(picture);
  }
}
