// Painting on a viewer, with a pointer or the keyboard.

import { ARROWS } from "./dom.js";
import { clamp } from "./viewer.js";

const COLOURS = { background: "#00f", healthy: "#0f0", lesion: "#f00", eraser: "#fff", ruler: "#ff0" };
const RULER_PIXELS = 2;
const KEY_PIXELS = 8;
const KEY_PIXELS_WITH_SHIFT = 40;

export class Brush {
  /** A part of the photo, "eraser", "ruler" or "move". */
  kind = "lesion";
  /** In the screen's pixels, so zooming in gives a finer stroke. */
  size = 10;
  #stroke = null;
  #point = null;
  #isSpaceDown = false;

  constructor(viewer, onStroke) {
    Object.assign(this, { viewer, onStroke });
    const { canvas } = viewer;
    viewer.pansOn = (event) => !this.#paintsOn(event);
    canvas.addEventListener("pointerdown", (event) => {
      if (!event.isPrimary || !this.#paintsOn(event)) return;
      this.#moveTo(viewer.pointOf(event));
      this.#begin();
    });
    canvas.addEventListener("pointermove", (event) => {
      if (event.isPrimary) this.#moveTo(viewer.pointOf(event));
    });
    canvas.addEventListener("lostpointercapture", () => this.end());
    canvas.addEventListener("blur", () => this.end());
    canvas.addEventListener("pointerleave", () => this.#moveTo(null));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    addEventListener("keyup", (event) => {
      if (event.key === " ") this.#isSpaceDown = false;
    });
    addEventListener("blur", () => (this.#isSpaceDown = false));
  }

  /** Whether it has dealt with the key. */
  key(event) {
    const { canvas } = this.viewer;
    if (event.key === " " && (event.target === canvas || canvas.matches(":hover"))) {
      this.#isSpaceDown = true;
      canvas.focus();
      return true;
    }
    if (event.target !== canvas || this.kind === "move" || !this.viewer.picture) return false;
    this.#point ??= this.viewer.centre;
    if (event.key in ARROWS) this.#step(ARROWS[event.key], event.shiftKey);
    else if (event.key === "Enter" && this.#stroke) this.end();
    else if (event.key === "Enter") this.#begin();
    else if (event.key === "Escape") this.#stroke = null;
    else return false;
    this.viewer.redraw();
    return true;
  }

  /** Hands on the stroke that is being painted, if there is one. */
  end() {
    const stroke = this.#stroke;
    this.#stroke = null;
    if (stroke) this.onStroke(stroke);
  }

  draw(context) {
    const { picture, scale } = this.viewer;
    if (this.#stroke) drawStroke(context, picture, this.#stroke);
    if (!this.#point || ["move", "ruler"].includes(this.kind)) return;
    const [x, y] = this.viewer.placeAt(this.#point);
    context.beginPath();
    context.arc(x * picture.width, y * picture.height, this.size / 2 / scale, 0, 2 * Math.PI);
    for (const [colour, width] of [["#000", 3], [COLOURS[this.kind], 1.5]]) {
      Object.assign(context, { strokeStyle: colour, lineWidth: width / scale });
      context.stroke();
    }
  }

  #paintsOn(event) {
    return event.button === 0 && this.kind !== "move" && !this.#isSpaceDown;
  }

  #begin() {
    if (!this.viewer.picture) return;
    this.end();
    const width = Math.min(1, (this.kind === "ruler" ? RULER_PIXELS : this.size) / Math.max(...this.viewer.shownSize));
    this.#stroke = { brush: this.kind, width, points: [] };
    this.#moveTo(this.#point);
  }

  #moveTo(point) {
    this.#point = point;
    if (point && this.#stroke) {
      const place = this.viewer.placeAt(point);
      if (this.#stroke.brush === "ruler") this.#stroke.points.splice(1);
      this.#stroke.points.push(place.map((at) => Number(clamp(at, -1, 2).toFixed(5))));
    }
    this.viewer.redraw();
  }

  /** At the canvas's edge the photo moves, and the brush stays. */
  #step(direction, isLarge) {
    const pixels = isLarge ? KEY_PIXELS_WITH_SHIFT : KEY_PIXELS;
    const wanted = this.#point.map((at, axis) => at + direction[axis] * pixels);
    const point = wanted.map((at, axis) => clamp(at, 0, 2 * this.viewer.centre[axis]));
    this.viewer.pan(point.map((at, axis) => at - wanted[axis]));
    this.#moveTo(point);
  }
}

export function drawStroke(context, { width, height }, stroke) {
  context.beginPath();
  for (const [x, y] of [stroke.points[0], ...stroke.points]) context.lineTo(x * width, y * height);
  context.strokeStyle = COLOURS[stroke.brush];
  context.lineWidth = stroke.width * Math.max(width, height);
  context.lineCap = context.lineJoin = "round";
  context.stroke();
}
