// Measure: a photo with its outlines and its severity, which follow the user's strokes.

import { Brush, drawStroke } from "./brush.js";
import { byId, count, make, onChoice, percent, press } from "./dom.js";
import { Stopped, coalesced, get, getPicture, inTurn, save } from "./server.js";
import { Strip } from "./strip.js";
import { Viewer } from "./viewer.js";

const BRUSH_KEYS = { 1: "background", 2: "healthy", 3: "lesion", e: "eraser", m: "move" };
const SIZE_STEP = 1.3;
const STROKE_OPACITY = 0.6;
const LESION_TINT = 0.3;
const LEAVES_LISTED = 12;

export class MeasureScreen {
  #photo = null;
  #earlier = [];
  #visited = new Set();
  #overlay = null;
  /** The strokes that the server has saved, as a picture, and those that it does not show yet. */
  #layer = null;
  #fresh = [];
  #undoable = [];
  #update = coalesced(() => this.#fetchOverlay());

  constructor() {
    this.viewer = new Viewer(byId("measure-viewer"), byId("measure-zoom"));
    this.viewer.drawOver = (context) => this.#draw(context);
    this.brush = new Brush(this.viewer, (stroke) => this.#paint(stroke));
    this.strip = new Strip((photo) => this.#goTo(photo), () => this.#isBusy);
    onChoice(byId("brushes"), (kind) => this.#take(kind));
    byId("brush-size").oninput = (event) => this.#resize(event.target.valueAsNumber);
    byId("show-marks").onchange = () => this.viewer.redraw();
    byId("measure-undo").onclick = () => this.undo();
    byId("next-photo").onclick = () => this.#next();
    byId("previous-photo").onclick = () => this.#previous();
    this.#take("lesion");
    this.#enableButtons();
  }

  async refresh() {
    if (this.#photo) this.#update();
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
    else if (key === "o") byId("show-marks").click();
    else if (key === "u") this.undo();
    else if (key === "n") this.#next();
    else if (key === "p") this.#previous();
    else return false;
    return true;
  }

  /** Takes back this tab's last stroke, and shows the photo that it was on. */
  undo() {
    this.brush.end();
    inTurn(async () => {
      const last = this.#undoable.pop();
      this.#enableButtons();
      if (!last) return;
      await save("DELETE", last.path, undefined, "a stroke undone");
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
        this.#undoable.push({ photo, path });
      } finally {
        // A stroke that was not saved must not stay on the screen.
        if (!fresh.isSaved) this.#fresh = this.#fresh.filter((other) => other !== fresh);
        this.viewer.redraw();
        this.#enableButtons();
        this.#update();
      }
    });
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

  async #open(photo) {
    this.brush.end();
    [this.#photo, this.#overlay, this.#layer, this.#fresh] = [photo, null, null, []];
    this.#visited.add(photo.number);
    this.#enableButtons();
    this.strip.mark(photo.number);
    byId("measure-name").textContent = byId("measure-name").title = photo.name;
    this.viewer.say("Reading the photo…");
    showSeverity(["…"], "Finding the leaves and lesions…");
    byId("severity").ariaBusy = "true";
    const picture = await getPicture(`measure/photos/${photo.number}/measured.jpg`).catch((error) => error);
    if (picture instanceof Stopped) throw picture;
    if (this.#photo !== photo) return;
    if (picture instanceof Error) this.viewer.say(`This photo cannot be read: ${picture.message}.`);
    else this.viewer.show(picture);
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

function withPaths(overlay) {
  const paths = (leaf) => ({ outline: new Path2D(leaf.outline), lesionOutline: new Path2D(leaf.lesionOutline) });
  return { ...overlay, leaves: overlay.leaves.map((leaf) => ({ ...leaf, ...paths(leaf) })) };
}

function drawOverlay(context, { leaves, lesionColour }, scale) {
  context.save();
  // The paths run through the middles of pixels.
  context.translate(0.5, 0.5);
  context.lineJoin = "round";
  for (const leaf of leaves) {
    Object.assign(context, { globalAlpha: LESION_TINT, fillStyle: lesionColour });
    context.fill(leaf.lesionOutline, "evenodd");
    Object.assign(context, { globalAlpha: 1, strokeStyle: leaf.colour, lineWidth: 2 / scale });
    context.stroke(leaf.outline);
    Object.assign(context, { strokeStyle: lesionColour, lineWidth: 1.25 / scale });
    context.stroke(leaf.lesionOutline);
  }
  context.restore();
}

function showOverlayText({ diseasedShare, leaves, doubts, problem, isTaught, isDrawn }) {
  const notes = [];
  if (leaves.length) {
    const lesions = count(leaves.reduce((sum, leaf) => sum + leaf.lesions, 0), "lesion");
    const shares = leaves.map((leaf) => percent(leaf.diseasedShare, 1));
    const each = leaves.length > 1 && leaves.length <= LEAVES_LISTED ? ` (${shares.join(", ")})` : "";
    notes.push(`${lesions} on ${count(leaves.length, "leaf", "leaves")}${each}.`);
  }
  for (const { reason, remedy } of doubts) notes.push(`Doubtful: ${reason}. ${remedy}`);
  if (problem) notes.push(problem);
  if (isDrawn) notes.push("Its own masks are measured, so strokes change only other photos.");
  else if (isTaught) notes.push("Learnt from your strokes.");
  else if (!doubts.length) notes.push("If the outlines are wrong, paint a short stroke of each kind.");
  let answer = ["No leaf"];
  if (leaves.length) answer = [percent(diseasedShare, 1), " ", make("small", {}, "diseased")];
  showSeverity(answer, notes.join(" "), doubts.length > 0);
}

function showSeverity(answer, note, isFlagged = false) {
  byId("severity-share").replaceChildren(...answer);
  byId("severity-note").textContent = note;
  byId("severity").classList.toggle("flagged", isFlagged);
}

function capitalised(text) {
  return text[0].toUpperCase() + text.slice(1).replace(/\.$/, "");
}
