// Label: one photo at a time. It is either the next pick, or one of the list beside it.

import { byId, hint, percent, press } from "./dom.js";
import { keptOverReload } from "./memory.js";
import { Stopped, getPicture, inTurn, request } from "./server.js";
import { Viewer } from "./viewer.js";

/** Nobody answers a picture faster than this. An earlier key was meant for the one before. */
const SEEN_MILLISECONDS = 200;
const LIST_SIZE = 60;
const ALL_DONE = "Every photo has a label or was skipped. You can now save the model.";
const LIST_DONE = "That was the last photo of this list. Press Esc to go on with the picks.";

/**
 * There is one current photo. The viewer shows it, the list marks it, and a key labels it.
 * Only the user's own actions change it: no refresh does, nor an edit that fails.
 */
export class LabelScreen {
  section = "label";
  /** Its `photo`, null at the end of a list; `isPick`; and `readyAt`, from when a key may label it. */
  #current = null;
  /** The photos of the list that the user has been past. */
  #walked = new Set();
  #kept = keptOverReload("label", () => this.#current?.photo && { ...this.#current, view: this.viewer.view });

  constructor(desk) {
    Object.assign(this, { desk, pile: desk.pile });
    this.viewer = new Viewer(byId("label-viewer"), byId("label-zoom"));
    this.viewer.onZoom = () => this.#loadDetail();
    byId("label-back").onclick = () => this.#backToPicks();
  }

  async enter() {
    this.desk.screen = this;
    byId("labelling").dataset.mode = "label";
    this.pile.arrange({ size: () => LIST_SIZE, picture: () => "small" });
    if (this.#current) {
      // It may have been opened while another screen was shown.
      this.#current.readyAt = Math.max(this.#current.readyAt, performance.now() + SEEN_MILLISECONDS);
      this.redraw();
    }
    const current = this.#current ?? this.#kept;
    if (!(await this.desk.refresh()) || this.desk.screen !== this) return;
    const isSpent = !current?.photo || (current.isPick && this.desk.answerOf(current.photo).label);
    if (isSpent && [null, current].includes(this.#current)) await this.#showNextPick();
    else if (!this.#current) await this.#show(current.photo, current.isPick, { view: current.view });
    await this.pile.load();
  }

  refresh() {
    if (this.#current) this.desk.refresh();
  }

  key(event) {
    if (!this.#current) return false;
    if (this.viewer.key(event) || this.desk.key(event)) return true;
    if (event.key !== "Escape") return false;
    this.#backToPicks();
    return true;
  }

  undo() {
    this.desk.undo();
  }

  shown() {
    return [(this.#current ?? this.#kept)?.photo, ...this.pile.photos].filter(Boolean);
  }

  /** After a change of the classes, which outdates every guess. */
  async reopen() {
    await this.desk.refresh();
    await this.pile.load();
    const current = this.#current;
    if (!current?.photo || current.isPick) return;
    const { number, name, answer } = current.photo;
    current.photo = this.pile.photos.find((photo) => photo.number === number) ?? { number, name, answer };
    this.redraw();
  }

  /** The user has clicked a photo of the list, or has moved the keyboard onto it. */
  choose(photo) {
    if (photo.number === this.#current?.photo?.number && !this.#current.isPick && !this.#current.isAnswered) return;
    this.pile.freeze();
    this.#show(photo, false, { isChosen: true });
  }

  /** The user has asked for another list. */
  listed() {
    this.#walked.clear();
    if (this.#current?.isPick === false) this.#show(this.pile.photos[0] ?? null, false, { end: "There are no such photos." });
  }

  answer(labelOf, event) {
    const current = this.#current;
    const photo = current?.photo;
    if (!photo) return hint("Nothing was labelled, as no photo is open.");
    if (current.isAnswered || event.timeStamp < current.readyAt) {
      return hint("That key came before the next photo could be seen, so it labelled nothing.");
    }
    if (labelOf(photo) === undefined) {
      return hint(current.isPick ? "A picked photo comes without a guess. Give it a class." : "This photo has no guess to accept.");
    }
    if (current.isUnreadable && labelOf(photo)) return hint("This photo cannot be shown, so it can only be skipped.");
    current.isAnswered = true;
    const list = this.pile.snapshot();
    const restore = async () => {
      this.#walked.delete(photo.number);
      if (!current.isPick) this.pile.restore(list);
      await Promise.all([this.#show(photo, current.isPick), this.desk.refresh()]);
      if (current.isPick) this.pile.load();
    };
    inTurn(async () => {
      try {
        await this.desk.give([photo], labelOf, { isPick: current.isPick, restore });
      } catch (error) {
        await this.desk.refresh().finally(() => (current.isAnswered = false));
        throw error;
      }
      // Not in turn, so that the next edit does not wait for a picture.
      this.#goOn(current);
    });
  }

  redraw() {
    const { photo, isPick } = this.#current?.isPresented ? this.#current : {};
    if (photo === undefined) return this.pile.redraw();
    byId("label-name").textContent = photo?.name ?? "";
    byId("label-why").textContent = photo ? this.#why(photo, isPick) : "";
    byId("label-back").hidden = isPick;
    byId("skip").disabled = !photo;
    byId("accept").disabled = !photo?.predicted;
    press(byId("classes"), photo && this.desk.answerOf(photo).label);
    this.pile.redraw();
    this.pile.thumbnails.markOne(photo && !isPick ? photo.number : null, this.viewer.canvas);
  }

  async #goOn(answered) {
    const counted = this.desk.refresh();
    this.#walked.add(answered.photo.number);
    // The user may have opened another photo while this one was saved.
    if (this.#current === answered && answered.isPick) await this.#showNextPick();
    else if (this.#current === answered) await this.#showNextInList();
    await counted;
    // After the photo, which must not wait for it.
    if (this.#current.isPick && this.desk.screen === this) this.pile.load();
  }

  async #showNextPick() {
    const before = this.#current;
    const { photo } = await this.desk.fetch("label/next", ({ photo }) => (photo ? [photo] : []));
    if (this.#current === before) await this.#show(photo, true, { end: ALL_DONE });
  }

  /** The list stays as it is, and is sorted anew only when the user comes to the end of its page. */
  async #showNextInList() {
    const before = this.#current;
    const isNew = (photo) => !this.#walked.has(photo.number);
    const at = this.pile.photos.findIndex(({ number }) => number === before.photo.number);
    let [next, afterNext] = this.pile.photos.slice(at + 1).filter(isNew);
    if (!next) {
      for (const { number } of this.pile.photos) this.#walked.add(number);
      next = await this.pile.turnTo(isNew, () => this.#current === before && this.desk.screen === this);
    }
    if (this.#current !== before) return;
    await this.#show(next, false, { end: LIST_DONE });
    // Into the browser's cache.
    if (afterNext) request("GET", pictureOf(afterNext, "large")).then((response) => response.blob(), () => {});
  }

  async #backToPicks() {
    if (this.#current?.isPick !== false) return;
    this.#current = { ...this.#current, isAnswered: true };
    this.#walked.clear();
    await this.#showNextPick();
    if (this.#current.isPick) this.pile.load();
  }

  /** `end` is what to say if there is no photo. A photo that `isChosen` was seen in the list. */
  async #show(photo, isPick, { isChosen = false, view, end } = {}) {
    const thumbnail = isChosen ? this.pile.thumbnails.pictureOf(photo.number) : null;
    const current = (this.#current = { photo, isPick, readyAt: thumbnail ? 0 : Infinity });
    const present = () => {
      current.isPresented = true;
      if (this.desk.screen === this) this.redraw();
    };
    if (!photo) {
      this.viewer.say(end);
      return present();
    }
    if (isChosen) {
      if (thumbnail) this.viewer.show(thumbnail);
      else this.viewer.say("Reading the photo…");
      present();
    }
    const picture = await getPicture(pictureOf(photo, "large")).catch((error) => error);
    if (picture instanceof Stopped) throw picture;
    if (this.#current !== current) return;
    current.isUnreadable = picture instanceof Error;
    if (current.isUnreadable) this.viewer.say(`This photo cannot be shown: ${picture.message}.`);
    else if (thumbnail) this.viewer.replace(picture);
    else this.viewer.show(picture, view);
    current.readyAt = Math.min(current.readyAt, performance.now() + SEEN_MILLISECONDS);
    present();
    this.#loadDetail();
  }

  /** A pick comes without the model's guess, which would sway the label. */
  #why(photo, isPick) {
    const { label, picked } = this.desk.answerOf(photo);
    const guess = photo.predicted && `${photo.predicted}, ${percent(photo.confidence)} sure`;
    if (label && guess && photo.predicted !== label) return `It is labelled ${label}. The model says ${guess}.`;
    if (label) return `It is labelled ${label}.`;
    if (picked) return "It was skipped.";
    return guess ? `Sorted as ${guess}. Which class is it?` : `${isPick ? "Picked for you. " : ""}Which class is it?`;
  }

  async #loadDetail() {
    const current = this.#current;
    const { picture, zoom } = this.viewer;
    if (!picture || !current.isPresented || current.hasDetail || zoom === 1) return;
    if (this.viewer.scale * devicePixelRatio <= 1) return;
    current.hasDetail = true;
    const detailed = await getPicture(pictureOf(current.photo, "full"));
    if (this.#current === current) this.viewer.replace(detailed);
  }
}

function pictureOf(photo, size) {
  return `label/photos/${photo.number}/${size}.jpg`;
}
