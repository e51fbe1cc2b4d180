// One page of a long list of photos. A picture is loaded only once it is scrolled into view.

import { ARROWS, make, number, onChoice, press } from "./dom.js";

// Browsers make six requests at a time, and an edit must not wait behind pictures.
const LOADS_AT_ONCE = 2;

export class Thumbnails {
  #buttons = new Map();
  #wanted = new Set();
  #loading = 0;
  #chosen = "";
  #page = { photos: [], start: 0 };

  /** `describe` gives a photo's two lines and whether to flag it. `turn` gets a page's start. */
  constructor(grid, pager, { folder, describe, choose, turn }) {
    Object.assign(this, { grid, pager, folder, describe });
    this.observer = new IntersectionObserver((entries) => this.#seen(entries), { root: grid });
    onChoice(grid, (value) => choose(this.#page.photos.find((p) => String(p.number) === value)));
    grid.addEventListener("keydown", (event) => this.#moveFocus(event));
    const turner = (text, ariaLabel, step) => {
      const onclick = () => turn(this.#page.start + step * this.#page.pageSize);
      return make("button", { ariaLabel, onclick }, text);
    };
    this.earlier = turner("‹", "Earlier photos", -1);
    this.later = turner("›", "Later photos", 1);
    this.range = make("span");
    pager.append(this.earlier, this.range, this.later);
  }

  show(page) {
    const { photos, start, total, pageSize } = page;
    if (start !== this.#page.start) this.grid.scrollTop = 0;
    this.#page = page;
    this.#replaceButtons(photos);
    this.pager.hidden = total <= pageSize;
    this.range.textContent = `${number(start + 1)}–${number(start + photos.length)} of ${number(total)}`;
    this.earlier.disabled = start === 0;
    this.later.disabled = start + pageSize >= total;
  }

  mark(photoNumber) {
    this.#chosen = String(photoNumber);
    press(this.grid, this.#chosen);
  }

  /** A photo that stays keeps its button, and so its picture. */
  #replaceButtons(photos) {
    const old = this.#buttons;
    const focused = this.grid.contains(document.activeElement) ? document.activeElement : null;
    const place = [...old.values()].indexOf(focused);
    this.#buttons = new Map(photos.map((p) => [p.number, old.get(p.number) ?? this.#button(p)]));
    for (const [key, button] of old) {
      if (this.#buttons.has(key)) continue;
      this.observer.unobserve(button);
      this.#wanted.delete(button);
    }
    for (const photo of photos) this.#caption(this.#buttons.get(photo.number), photo);

    const buttons = [...this.#buttons.values()];
    const children = this.grid.children;
    if (buttons.length !== children.length || buttons.some((b, at) => b !== children[at])) {
      this.grid.replaceChildren(...buttons);
    }
    const stop = buttons.includes(focused) ? focused : (buttons[place] ?? buttons[0]);
    this.#setTabStop(stop);
    if (focused) stop?.focus({ preventScroll: true });
    this.mark(this.#chosen);
  }

  #button(photo) {
    const parts = [make("img", { alt: "" }), make("span"), make("span")];
    const button = make("button", { value: photo.number }, ...parts);
    this.observer.observe(button);
    return button;
  }

  #caption(button, photo) {
    const [first, second, isFlagged] = this.describe(photo);
    button.children[1].textContent = first;
    button.children[2].textContent = second;
    button.title = [...new Set([photo.name, first, second])].join("\n");
    button.classList.toggle("flagged", Boolean(isFlagged));
  }

  #seen(entries) {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) this.#wanted.add(target);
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
        this.#loading -= 1;
        this.#load();
      };
      image.src = `${this.folder}/photos/${button.value}/small.jpg`;
    }
  }

  /** Tab enters and leaves the grid in one step, and the arrows move within it. */
  #setTabStop(stop) {
    for (const button of this.grid.children) button.tabIndex = button === stop ? 0 : -1;
  }

  #moveFocus(event) {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    const buttons = [...this.grid.children];
    const columns = getComputedStyle(this.grid).gridTemplateColumns.split(" ").length;
    const [across, down] = ARROWS[event.key];
    const next = buttons[buttons.indexOf(event.target) + across + down * columns];
    if (!next) return;
    this.#setTabStop(next);
    next.focus();
  }
}
