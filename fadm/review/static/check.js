// Check: as many photos of one predicted class as fit the window, to correct and then confirm.

import { predictedClass } from "./desk.js";
import { byId, count, hint, number, press } from "./dom.js";
import { keptOverReload } from "./memory.js";
import { inTurn } from "./server.js";

/** A page of photos cannot be looked over faster than this. */
const SEEN_MILLISECONDS = 600;
const CAPTION_PIXELS = 24;
const SMALL_PICTURE_PIXELS = 240;
const MOST_TILES = 400;
const RESIZE_MILLISECONDS = 300;

/** A key labels the selected photos. The grid never scrolls, so "these" are those that can be seen. */
export class CheckScreen {
  section = "label";
  /** The numbers of photos of the page. */
  #selected = new Set();
  /** Where a range that is selected with Shift starts. */
  #anchor = null;
  #isConfirming = false;
  #resizing = null;

  constructor(desk) {
    Object.assign(this, { desk, pile: desk.pile, thumbnails: desk.pile.thumbnails });
    const slider = byId("tile-size");
    slider.value = keptOverReload("check", () => slider.value) ?? slider.value;
    slider.oninput = () => this.#refit();
    addEventListener("resize", () => this.#refit());
    byId("confirm").onclick = (event) => this.#confirm(event);
    byId("enlarged").onclick = () => this.#enlarge(null);
    byId("pile").addEventListener("dblclick", (event) => {
      if (desk.screen === this) this.#enlarge(this.thumbnails.photoAt(event.target));
    });
  }

  async enter() {
    this.desk.screen = this;
    byId("labelling").dataset.mode = "check";
    this.pile.arrange({ size: () => this.#fit(), picture: () => this.#pictureSize(), needsClass: true });
    this.#select([]);
    if ((await this.desk.refresh()) && this.desk.screen === this) await this.pile.load();
  }

  refresh() {
    if (this.desk.overview) this.desk.refresh();
  }

  key(event) {
    if (!this.desk.overview) return false;
    const focused = this.thumbnails.photoAt(event.target);
    const isEnlarged = !byId("enlarged").hidden;
    if (event.key === "Enter" && focused) this.#enlarge(isEnlarged ? null : focused);
    else if (event.key === "Escape") isEnlarged ? this.#enlarge(null) : this.#select([]);
    else if (event.key === "+" || event.key === "=") this.#resizeTiles(1);
    else if (event.key === "-") this.#resizeTiles(-1);
    else if (event.key.startsWith("Arrow") && !focused && event.target.type !== "range") this.thumbnails.enter(event);
    else if (event.key.toLowerCase() === "c" && !event.repeat) this.#confirm(event);
    else return this.desk.key(event);
    return true;
  }

  selectAll() {
    this.#select(this.pile.photos);
  }

  undo() {
    this.desk.undo();
  }

  shown() {
    return this.pile.photos;
  }

  async reopen() {
    await this.desk.refresh();
    await this.pile.load();
    this.listed();
  }

  listed() {
    this.#anchor = null;
    this.#select([]);
  }

  /** A click adds a photo or takes it away, and an arrow key selects one. Shift adds a range. */
  choose(photo, event) {
    const { photos } = this.pile;
    if (event.type === "focusin") return;
    if (event.shiftKey && photos.includes(this.#anchor)) {
      const [from, to] = [photos.indexOf(this.#anchor), photos.indexOf(photo)].sort((a, b) => a - b);
      return this.#select([...(event.type === "click" ? this.#selection : []), ...photos.slice(from, to + 1)]);
    }
    this.#anchor = photo;
    if (event.type !== "click") return byId("enlarged").hidden ? this.#select([photo]) : this.#enlarge(photo);
    const others = this.#selection.filter((other) => other !== photo);
    this.#select(this.#selected.has(photo.number) ? others : [...others, photo]);
  }

  answer(labelOf) {
    const photos = this.#selection;
    if (!photos.length) return hint("Nothing was labelled. Click some photos first, or use the arrow keys.");
    if (photos.some((photo) => labelOf(photo) === undefined)) return hint("Not all of those have a guess to accept.");
    const { thumbnails } = this;
    const mayAnswer = (photo) => thumbnails.isLoaded(photo.number) || (thumbnails.isBroken(photo.number) && !labelOf(photo));
    if (!photos.every(mayAnswer)) {
      return hint("Nothing was labelled, as not all of those can be seen yet.");
    }
    this.#select([]);
    inTurn(async () => {
      try {
        await this.#give(photos, labelOf);
      } catch (error) {
        // So that the same key is for the same photos.
        if (!this.#selected.size) this.#select(photos);
        throw error;
      } finally {
        this.desk.refresh();
      }
    });
  }

  redraw() {
    const selection = this.#selection;
    const open = this.#unanswered;
    const classes = new Set(open.map(predictedClass));
    const these = open.length === 1 ? "this one" : `these ${number(open.length)}`;
    byId("confirm-text").textContent = open.length ? `Confirm ${these}${classes.size === 1 ? ` as ${[...classes][0]}` : ""}` : "Sort again";
    byId("confirm").hidden = !this.pile.isToLabel;
    byId("selected").textContent = selection.length ? `${count(selection.length, "photo")} selected` : "";
    byId("skip").disabled = !selection.length;
    byId("accept").disabled = !selection.length || !selection.every(predictedClass);
    press(byId("classes"), null);
    this.pile.redraw();
    this.thumbnails.mark(this.#selected);
  }

  get #selection() {
    return this.pile.photos.filter((photo) => this.#selected.has(photo.number));
  }

  get #unanswered() {
    const isOpen = ({ label, picked }) => !label && !picked;
    return this.pile.photos.filter(
      (photo) => photo.predicted && isOpen(this.desk.answerOf(photo)) && !this.thumbnails.isBroken(photo.number),
    );
  }

  #select(photos) {
    this.#selected = new Set(photos.map((photo) => photo.number));
    byId("enlarged").hidden = true;
    if (this.desk.overview) this.redraw();
  }

  /** An enlarged photo covers the others, so it alone is selected. */
  #enlarge(photo) {
    if (photo) {
      this.#select([photo]);
      const [picture, caption] = byId("enlarged").children;
      picture.replaceWith(Object.assign(new Image(), { src: `label/photos/${photo.number}/large.jpg`, alt: "" }));
      caption.textContent = `${photo.name}. Press a class's key, or Esc to go back.`;
    }
    byId("enlarged").hidden = !photo;
  }

  #give(photos, labelOf) {
    const list = this.pile.snapshot();
    const restore = async () => {
      this.pile.restore(list);
      this.#select([]);
      await this.desk.refresh();
    };
    return this.desk.give(photos, labelOf, { restore });
  }

  #confirm(event) {
    if (!this.pile.isToLabel) return hint("Only the photos under “To label” can be confirmed.");
    if (this.#selected.size) {
      return hint("Nothing was confirmed, as some photos are selected. Give them a class, press A to accept them, or press Esc.");
    }
    if (this.#isConfirming || event.timeStamp < this.thumbnails.completeAt + SEEN_MILLISECONDS) {
      return hint("Nothing was confirmed, as these photos could not all be seen yet.");
    }
    const { photos } = this.pile;
    this.#isConfirming = true;
    inTurn(async () => {
      try {
        if (this.pile.photos !== photos) return hint("Nothing was confirmed, as the page had changed.");
        // Only now, when the corrections before it have been saved. One that failed is selected.
        if (this.#selected.size) return hint("Nothing was confirmed, as some photos are selected.");
        if (this.#unanswered.length) await this.#give(this.#unanswered, predictedClass);
        await this.pile.load();
        this.listed();
      } finally {
        this.#isConfirming = false;
        this.desk.refresh();
      }
    });
  }

  /** Lays the grid out for the window, and gives its number of photos. */
  #fit() {
    const { grid } = this.thumbnails;
    const side = byId("tile-size").valueAsNumber;
    const columns = Math.max(1, Math.floor(grid.clientWidth / side));
    const rows = Math.max(1, Math.min(Math.round(grid.clientHeight / (side + CAPTION_PIXELS)), Math.floor(MOST_TILES / columns)));
    grid.style.setProperty("--columns", columns);
    grid.style.setProperty("--rows", rows);
    return columns * rows;
  }

  #pictureSize() {
    return byId("tile-size").valueAsNumber * devicePixelRatio > SMALL_PICTURE_PIXELS ? "medium" : "small";
  }

  #resizeTiles(steps) {
    byId("tile-size").stepUp(steps);
    this.#refit();
  }

  #refit() {
    clearTimeout(this.#resizing);
    this.#resizing = setTimeout(async () => {
      if (this.desk.screen !== this || byId("label").hidden || !this.desk.overview) return;
      if (this.#fit() !== this.pile.pageSize) await this.pile.open({});
    }, RESIZE_MILLISECONDS);
  }
}
