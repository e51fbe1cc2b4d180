// One page of a long list of photos. A picture is loaded only once it is scrolled into view.

import { ARROWS, make, number } from "./dom.js";
import { namesThatFit } from "./names.js";

// Browsers make six requests at a time, and an edit must not wait behind pictures.
const LOADS_AT_ONCE = 3;

export class Thumbnails {
  /** By the photo's number. */
  #buttons = new Map();
  #wanted = new Set();
  #loading = 0;
  #page = { photos: [], start: 0 };
  #changedAt = 0;
  /** A focus that the page moves is no choice of the user's. */
  #isMovingFocus = false;

  /**
   * `describe` gives a photo's caption and its style. `turn` gets a page's start. `choose` gets the
   * photo that the user has clicked or moved the keyboard onto, and the event.
   */
  constructor(grid, pager, { address, describe, choose, turn }) {
    Object.assign(this, { grid, pager, address, describe, choose });
    grid.tabIndex = -1; // Firefox would stop on it, as it scrolls.
    this.observer = new IntersectionObserver((entries) => this.#seen(entries), { root: grid });
    grid.addEventListener("click", (event) => this.#chosen(event.target, event));
    grid.addEventListener("focusin", (event) => this.#isMovingFocus || this.#chosen(event.target, event));
    grid.addEventListener("keydown", (event) => this.#step(event));
    const turner = (text, ariaLabel, step) => {
      const onclick = () => turn(this.#page.start + step * this.#page.pageSize);
      return make("button", { ariaLabel, onclick }, text);
    };
    this.earlier = turner("‹", "Earlier photos", -1);
    this.later = turner("›", "Later photos", 1);
    this.range = make("span");
    pager.append(this.earlier, this.range, this.later);
  }

  /** The down arrow leads from this input into the list. */
  followsInput(input) {
    input.addEventListener("keydown", (event) => event.key === "ArrowDown" && this.enter(event));
  }

  enter(event) {
    event.preventDefault();
    this.#moveTo(this.grid.querySelector("[tabindex='0']"), event);
  }

  show(page) {
    const { photos, start, total, pageSize } = page;
    if (start !== this.#page.start || !photos.length) this.grid.scrollTop = 0;
    [this.#page, this.#changedAt] = [page, performance.now()];
    this.#replaceButtons(photos);
    this.#showNames();
    this.redraw();
    if (!pageSize) return; // The next page is on its way, and its buttons may have the focus.
    this.pager.hidden = total <= pageSize && !start;
    this.range.textContent = `${number(start + 1)}–${number(start + photos.length)} of ${number(total)}`;
    this.earlier.disabled = start === 0;
    this.later.disabled = start + pageSize >= total;
  }

  redraw() {
    for (const photo of this.#page.photos) {
      const button = this.#buttons.get(photo.number);
      const [caption, style = ""] = this.describe(photo);
      button.children[1].textContent = caption;
      Object.assign(button, { className: style, title: photo.name });
    }
  }

  mark(numbers) {
    for (const [own, button] of this.#buttons) button.setAttribute("aria-pressed", numbers.has(own));
  }

  /** The keyboard, if it is in the list, goes with the mark: to that photo, or else `elsewhere`. */
  markOne(photoNumber, elsewhere) {
    const button = this.#buttons.get(photoNumber);
    const isNew = button?.getAttribute("aria-pressed") !== "true";
    this.mark(new Set([photoNumber]));
    if (button) this.#setTabStop(button);
    if (isNew) button?.scrollIntoView({ block: "nearest" });
    if (this.grid.contains(document.activeElement)) this.#focus(button ?? elsewhere);
  }

  photoAt(element) {
    const button = this.grid.contains(element) && element.closest("button");
    return (button && this.#page.photos.find((photo) => String(photo.number) === button.value)) || null;
  }

  isLoaded(photoNumber) {
    return this.#buttons.get(photoNumber)?.dataset.picture === "loaded";
  }

  isBroken(photoNumber) {
    return this.#buttons.get(photoNumber)?.dataset.picture === "broken";
  }

  /** Since when the whole page could be seen. */
  get completeAt() {
    return [...this.#buttons.values()].every((button) => button.dataset.picture) ? this.#changedAt : Infinity;
  }

  /** A copy that a viewer can draw, or null if it is not loaded. */
  pictureOf(photoNumber) {
    if (!this.isLoaded(photoNumber)) return null;
    const image = this.#buttons.get(photoNumber).firstChild;
    const canvas = new OffscreenCanvas(image.naturalWidth, image.naturalHeight);
    canvas.getContext("2d").drawImage(image, 0, 0);
    return canvas.transferToImageBitmap();
  }

  #showNames() {
    const { photos } = this.#page;
    if (!photos.length) return;
    const names = namesThatFit(photos.map(({ name }) => name), this.grid.firstChild.lastChild);
    for (const { number, name } of photos) this.#buttons.get(number).lastChild.textContent = names.get(name);
  }

  /** A photo that stays keeps its button, and so its picture. */
  #replaceButtons(photos) {
    const old = this.#buttons;
    const focused = this.grid.contains(document.activeElement) ? document.activeElement : null;
    this.#buttons = new Map(photos.map((p) => [p.number, old.get(p.number) ?? this.#button(p)]));
    for (const [key, button] of old) {
      if (this.#buttons.has(key)) continue;
      this.observer.unobserve(button);
      this.#wanted.delete(button);
    }
    const buttons = [...this.#buttons.values()];
    const children = this.grid.children;
    if (buttons.length !== children.length || buttons.some((b, at) => b !== children[at])) {
      this.grid.replaceChildren(...buttons);
    }
    const stop = buttons.includes(focused) ? focused : buttons[0];
    this.#setTabStop(stop);
    if (focused) this.#focus(stop);
  }

  #button(photo) {
    const parts = [make("img", { alt: "", draggable: false }), make("span"), make("span")];
    const button = make("button", { value: photo.number }, ...parts);
    button.dataset.address = this.address(photo);
    this.observer.observe(button);
    return button;
  }

  #seen(entries) {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting && target.isConnected) this.#wanted.add(target);
      else this.#wanted.delete(target);
    }
    this.#load();
  }

  #load() {
    for (const button of this.#wanted) {
      if (this.#loading >= LOADS_AT_ONCE) return;
      this.#wanted.delete(button);
      this.observer.unobserve(button);
      this.#loading += 1;
      const image = button.firstChild;
      image.onload = image.onerror = (event) => {
        if (event.type === "error") image.replaceWith(make("img", { alt: "" }));
        button.dataset.picture = event.type === "error" ? "broken" : "loaded";
        this.#changedAt = performance.now();
        this.#loading -= 1;
        this.#load();
      };
      image.src = button.dataset.address;
    }
  }

  #chosen(element, event) {
    const photo = this.photoAt(element);
    if (!photo) return;
    this.#setTabStop(this.#buttons.get(photo.number));
    this.choose(photo, event);
  }

  /** Tab enters and leaves the grid in one step, and the arrows move within it. */
  #setTabStop(stop) {
    for (const button of this.grid.children) button.tabIndex = button === stop ? 0 : -1;
  }

  #focus(element) {
    this.#isMovingFocus = true;
    element?.focus({ preventScroll: true });
    this.#isMovingFocus = false;
  }

  #step(event) {
    if (!(event.key in ARROWS) || event.altKey) return;
    event.preventDefault();
    const buttons = [...this.grid.children];
    const columns = getComputedStyle(this.grid).gridTemplateColumns.split(" ").length;
    const [across, down] = ARROWS[event.key];
    this.#moveTo(buttons[buttons.indexOf(event.target) + across + down * columns] ?? event.target.closest("button"), event);
  }

  #moveTo(button, event) {
    if (!button) return;
    this.#focus(button);
    button.scrollIntoView({ block: "nearest" });
    this.#chosen(button, event);
  }
}
