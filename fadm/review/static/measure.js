// Measure: a photo with its outlines and its severity, which follow the user's strokes.

import { Brush, drawStroke } from "./brush.js";
import { byId, hint, onChoice, press } from "./dom.js";
import { keptOverReload } from "./memory.js";
import { drawOverlay, showOverlayText, showSeverity, withPaths } from "./outlines.js";
import { Stopped, coalesced, get, getPicture, inTurn, save } from "./server.js";
import { Strip } from "./strip.js";
import { Viewer } from "./viewer.js";

const BRUSH_KEYS = { 1: "background", 2: "healthy", 3: "lesion", e: "eraser", m: "move", r: "ruler" };
const SIZE_STEP = 1.3;
const STROKE_OPACITY = 0.6;
/** A line of fewer pixels is a slip, and would give a scale that is far off. */
const SHORTEST_RULER = 20;

export class MeasureScreen {
  section = "measure";
  #photo = null;
  #kept = keptOverReload("measure", () => this.#photo && { photo: this.#photo, view: this.viewer.view });
  #earlier = [];
  #visited = new Set();
  #overlay = null;
  /** The strokes that the server has saved, as a picture, and those that it does not show yet. */
  #layer = null;
  #fresh = [];
  /** Each has its `photo`, and the request that takes the edit back. */
  #undoable = [];
  #update = coalesced(() => this.#fetchOverlay());

  constructor(options) {
    this.options = options;
    this.viewer = new Viewer(byId("measure-viewer"), byId("measure-zoom"));
    this.viewer.drawOver = (context) => this.#draw(context);
    this.brush = new Brush(this.viewer, (stroke) => (stroke.brush === "ruler" ? this.#rule(stroke) : this.#paint(stroke)));
    this.strip = new Strip((photo) => this.#goTo(photo), () => this.#isBusy);
    onChoice(byId("brushes"), (kind) => this.#take(kind));
    byId("brush-size").oninput = (event) => this.#resize(event.target.valueAsNumber);
    byId("show-marks").onchange = () => this.viewer.redraw();
    byId("measure-undo").onclick = () => this.undo();
    byId("accept-outline").onclick = (event) => event.detail < 2 && this.#accept();
    byId("next-photo").onclick = () => this.#next();
    byId("previous-photo").onclick = () => this.#previous();
    this.#take("lesion");
    this.#enableButtons();
  }

  enter() {
    return this.refresh();
  }

  async refresh() {
    if (this.#photo) this.#update();
    else if (this.#kept) this.#open(this.#kept.photo, this.#kept.view);
    else this.viewer.say("Looking for photos with doubtful outlines…");
    await this.strip.start();
    if (!this.#photo) this.#next();
  }

  key(event) {
    const key = event.key.toLowerCase();
    if (this.brush.key(event) || this.viewer.key(event)) return true;
    const kind = BRUSH_KEYS[key] ?? BRUSH_KEYS[event.code.replace("Digit", "")];
    if (key === "[") this.#resize(Math.floor(this.brush.size / SIZE_STEP));
    else if (key === "]") this.#resize(Math.ceil(this.brush.size * SIZE_STEP));
    else if (event.repeat) return false;
    else if (kind) this.#take(kind);
    else if (key === "a" && this.#overlay?.isAccepted) hint("This outline is accepted already.");
    else if (key === "a") this.#accept();
    else if (key === "o") byId("show-marks").click();
    else if (key === "u") this.undo();
    else if (key === "n") this.#next();
    else if (key === "p") this.#previous();
    else return false;
    return true;
  }

  /** Takes back this tab's last edit, and shows the photo that it was on. */
  undo() {
    this.brush.end();
    inTurn(async () => {
      const last = this.#undoable.pop();
      this.#enableButtons();
      if (!last) return;
      await save(...last.request);
      this.strip.refresh();
      if (last.photo.number === this.#photo.number) this.#update();
      else this.#goTo(last.photo);
    });
  }

  get #isBusy() {
    return byId("severity").ariaBusy === "true";
  }

  #take(kind) {
    this.brush.kind = kind;
    this.viewer.canvas.style.cursor = kind === "move" ? "grab" : "crosshair";
    press(byId("brushes"), kind);
    this.viewer.redraw();
  }

  #resize(size) {
    byId("brush-size").value = size;
    this.brush.size = byId("brush-size").valueAsNumber;
    this.viewer.redraw();
  }

  #paint(stroke) {
    const photo = this.#photo;
    const path = `measure/photos/${photo.number}/strokes/${crypto.randomUUID()}`;
    const fresh = { stroke, isSaved: false };
    this.#fresh.push(fresh);
    byId("show-marks").checked = true;
    byId("severity").ariaBusy = "true";
    inTurn(async () => {
      try {
        await save("PUT", path, stroke, `a stroke on ${photo.name}`);
        fresh.isSaved = true;
        this.#undoable.push({ photo, request: ["DELETE", path, undefined, "a stroke undone"] });
      } finally {
        // A stroke that was not saved must not stay on the screen.
        if (!fresh.isSaved) this.#fresh = this.#fresh.filter((other) => other !== fresh);
        this.viewer.redraw();
        this.#enableButtons();
        this.#update();
      }
    });
  }

  /** Only an outline that is on the screen can be accepted. */
  #accept() {
    const [photo, overlay] = [this.#photo, this.#overlay];
    if (!overlay || this.#isBusy) return hint("Nothing was accepted, as the outline is not ready yet.");
    if (byId("accept-outline").hidden) return hint("This photo has no doubtful outline to accept.");
    const path = `measure/photos/${photo.number}/accepted`;
    const accept = ["PUT", path, { areas: overlay.areas }, `the outline of ${photo.name} is right`];
    const doubt = ["PUT", path, { areas: [] }, `the outline of ${photo.name} is doubtful`];
    byId("severity").ariaBusy = "true";
    inTurn(async () => {
      try {
        await save(...(overlay.isAccepted ? doubt : accept));
        this.#undoable.push({ photo, request: overlay.isAccepted ? accept : doubt });
      } finally {
        this.#enableButtons();
        this.#update();
        this.strip.refresh();
      }
    });
  }

  #rule({ points }) {
    const { width, height } = this.viewer.picture;
    const [[x0, y0], [x1, y1]] = [points[0], points.at(-1)];
    const pixels = Math.hypot(x1 - x0, ((y1 - y0) * height) / width) * this.#overlay?.fileWidth;
    this.viewer.redraw();
    if (!this.#overlay) hint("Wait until the photo has been measured.");
    else if (pixels < SHORTEST_RULER) hint("Drag along something long whose length you know, such as a ruler.");
    else this.options.askLength(pixels);
  }

  async #next() {
    const next = await this.strip.first((photo) => !this.#visited.has(photo.number));
    if (next) return this.#goTo(next);
    // Every photo has been shown, so it goes round again.
    if (this.#visited.size > 1) {
      this.#visited = new Set([this.#photo.number]);
      await this.#next();
    }
  }

  #previous() {
    if (this.#earlier.length) this.#open(this.#earlier.pop());
  }

  #goTo(photo) {
    if (photo.number === this.#photo?.number) return;
    if (this.#photo) this.#earlier.push(this.#photo);
    this.#open(photo);
  }

  async #open(photo, view) {
    this.brush.end();
    [this.#photo, this.#overlay, this.#layer, this.#fresh] = [photo, null, null, []];
    this.#visited.add(photo.number);
    this.#enableButtons();
    this.strip.mark(photo.number);
    byId("measure-name").textContent = photo.name;
    this.viewer.say("Reading the photo…");
    showSeverity(["…"], "Finding the leaves and lesions…");
    byId("severity").ariaBusy = "true";
    const picture = await getPicture(`measure/photos/${photo.number}/measured.jpg`).catch((error) => error);
    if (picture instanceof Stopped) throw picture;
    if (this.#photo !== photo) return;
    if (picture instanceof Error) this.viewer.say(`This photo cannot be read: ${picture.message}.`);
    else this.viewer.show(picture, view);
    this.#update();
  }

  async #fetchOverlay() {
    const photo = this.#photo;
    const saved = this.#fresh.filter(({ isSaved }) => isSaved);
    const path = `measure/photos/${photo.number}`;
    byId("severity").ariaBusy = "true";
    const found = await Promise.all([get(`${path}/overlay`), getPicture(`${path}/strokes.png`)]).catch((error) => error);
    if (found instanceof Stopped) throw found;
    if (this.#photo !== photo) return;
    if (found instanceof Error) {
      this.#overlay = null;
      showSeverity(["Not measured"], `${capitalised(found.message)}.`, true);
    } else {
      this.#layer?.close();
      [this.#overlay, this.#layer] = [withPaths(found[0]), found[1]];
      showOverlayText(this.#overlay);
    }
    this.#fresh = this.#fresh.filter((fresh) => !saved.includes(fresh));
    byId("severity").ariaBusy = String(this.#fresh.length > 0);
    this.viewer.redraw();
  }

  #enableButtons() {
    byId("measure-undo").disabled = !this.#undoable.length;
    byId("previous-photo").disabled = !this.#earlier.length;
  }

  #draw(context) {
    const { picture, scale } = this.viewer;
    context.globalAlpha = STROKE_OPACITY;
    if (byId("show-marks").checked) {
      if (this.#layer) context.drawImage(this.#layer, 0, 0, picture.width, picture.height);
      for (const { stroke } of this.#fresh) drawStroke(context, picture, stroke);
      if (this.#overlay) drawOverlay(context, this.#overlay, scale);
    }
    this.brush.draw(context);
  }
}

function capitalised(text) {
  return text[0].toUpperCase() + text.slice(1).replace(/\.$/, "");
}
