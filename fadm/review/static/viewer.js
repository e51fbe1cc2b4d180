// A photo that can be zoomed and moved, with whatever its owner draws over it.

import { ARROWS, make } from "./dom.js";

const ZOOM_STEP = 1.5;
const MOST_ZOOM = 40;
const PAN_PIXELS = 60;
const WHEEL_PIXELS_TO_DOUBLE = 300;
const PIXELS_A_WHEEL_LINE = 30;

export class Viewer {
  picture = null;
  /** 1 fits the whole photo. */
  zoom = 1;
  /** Called with a context whose units are the picture's pixels. */
  drawOver = () => {};
  onZoom = () => {};
  /** Whether this press of a pointer starts to move the photo. */
  pansOn = () => true;
  /** The place in the photo that is in the middle, as fractions of its sides. */
  #middle = [0.5, 0.5];
  #dragged = null;
  #isDue = false;

  constructor(frame, zoomButtons) {
    this.canvas = frame.querySelector("canvas");
    this.message = frame.querySelector(".message");
    const button = (text, title, onclick) => make("button", { title, ariaLabel: title, onclick }, text);
    zoomButtons.append(
      button("−", "Zoom out (−)", () => this.zoomBy(1 / ZOOM_STEP)),
      button("+", "Zoom in (+)", () => this.zoomBy(ZOOM_STEP)),
      button("Fit", "Fit the photo (F)", () => this.fit()),
    );
    new ResizeObserver(() => this.redraw()).observe(this.canvas);
    this.#listen();
  }

  /** Fitted, or with a `view` that this viewer once had. */
  show(picture, view) {
    this.message.hidden = true;
    this.replace(picture);
    this.fit();
    if (view) ({ zoom: this.zoom, middle: this.#middle } = view);
  }

  get view() {
    return { zoom: this.zoom, middle: this.#middle };
  }

  /** With the same photo in more detail, so the view stays. */
  replace(picture) {
    this.picture?.close();
    this.picture = picture;
    this.redraw();
  }

  say(text) {
    this.replace(null);
    this.message.textContent = text;
    this.message.hidden = false;
  }

  /** Whether it has dealt with the key. */
  key(event) {
    if (event.key === "+" || event.key === "=") this.zoomBy(ZOOM_STEP);
    else if (event.key === "-") this.zoomBy(1 / ZOOM_STEP);
    else if (event.key.toLowerCase() === "f") this.fit();
    else if (event.key in ARROWS && event.target === this.canvas) {
      this.pan(ARROWS[event.key].map((step) => -step * PAN_PIXELS));
    } else return false;
    return true;
  }

  fit() {
    this.zoom = 1;
    this.#middle = [0.5, 0.5];
    this.redraw();
  }

  /** The place under `point` of the canvas stays there. */
  zoomBy(factor, point = this.centre) {
    if (!this.picture) return;
    const before = this.placeAt(point);
    this.zoom = clamp(this.zoom * factor, 1, MOST_ZOOM);
    const after = this.placeAt(point);
    this.#moveTo(this.#middle.map((at, axis) => at + before[axis] - after[axis]));
    this.onZoom();
  }

  pan(pixels) {
    if (!this.picture) return;
    this.#moveTo(this.#middle.map((at, axis) => at - pixels[axis] / this.shownSize[axis]));
  }

  /** The screen's pixels for one of the picture's. */
  get scale() {
    const { canvas, picture } = this;
    return this.zoom * Math.min(canvas.clientWidth / picture.width, canvas.clientHeight / picture.height);
  }

  get shownSize() {
    return [this.picture.width * this.scale, this.picture.height * this.scale];
  }

  get centre() {
    return [this.canvas.clientWidth / 2, this.canvas.clientHeight / 2];
  }

  pointOf(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  /** A point of the canvas, as fractions of the photo's sides. */
  placeAt(point) {
    return point.map((at, axis) => this.#middle[axis] + (at - this.centre[axis]) / this.shownSize[axis]);
  }

  redraw() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      this.#draw();
    });
  }

  /** No further than keeps the canvas as full as it can be. */
  #moveTo(middle) {
    this.#middle = middle.map((at, axis) => {
      const margin = Math.min(0.5, this.centre[axis] / this.shownSize[axis]);
      return clamp(at, margin, 1 - margin);
    });
    this.redraw();
  }

  #draw() {
    const { canvas, picture } = this;
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (!picture || !canvas.width) return;
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(...this.centre.map((at, axis) => at - this.#middle[axis] * this.shownSize[axis]));
    context.scale(this.scale, this.scale);
    context.drawImage(picture, 0, 0);
    this.drawOver(context);
  }

  #listen() {
    const { canvas } = this;
    const onWheel = (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? PIXELS_A_WHEEL_LINE : 1);
      this.zoomBy(2 ** (-pixels / WHEEL_PIXELS_TO_DOUBLE), this.pointOf(event));
    };
    canvas.addEventListener("wheel", onWheel, { passive: false });
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      if (event.isPrimary && this.pansOn(event)) this.#dragged = this.pointOf(event);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!this.#dragged || !event.isPrimary) return;
      const point = this.pointOf(event);
      this.pan(point.map((at, axis) => at - this.#dragged[axis]));
      this.#dragged = point;
    });
    canvas.addEventListener("lostpointercapture", () => (this.#dragged = null));
  }
}

export function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}
