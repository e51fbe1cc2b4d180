// The other photos, doubtful ones first. They are checked only while this list can be seen.

import { byId, count, number, onChoice, percent, press, showPaths } from "./dom.js";
import { coalesced, get, pause } from "./server.js";
import { Thumbnails } from "./thumbnails.js";

const REST_MILLISECONDS = 500;

export class Strip {
  #kind = "all";
  #start = 0;
  /** How often the user has asked for another list. */
  #changes = 0;
  #isDone = false;
  #isSurveying = false;
  #marked = null;

  /** The survey rests while `isBusy()`, which leaves the cores to the photo on the screen. */
  constructor(choose, isBusy) {
    this.isBusy = isBusy;
    this.refresh = coalesced(async () => this.#show(await this.#get(this.#start)));
    this.thumbnails = new Thumbnails(byId("strip"), byId("strip-pages"), {
      address: (photo) => `measure/photos/${photo.number}/small.jpg`,
      describe,
      choose,
      turn: (start) => this.#open(this.#kind, start),
    });
    onChoice(byId("strip-kinds"), (kind) => this.#open(kind, 0));
    byId("strip-name").oninput = () => this.#open(this.#kind, 0);
    this.thumbnails.followsInput(byId("strip-name"));
    press(byId("strip-kinds"), this.#kind);
  }

  async start() {
    this.#show(await this.#get(this.#start, true));
    if (!this.#isSurveying) this.#survey();
  }

  mark(photoNumber) {
    this.#marked = photoNumber;
    this.thumbnails.markOne(photoNumber, byId("measure-viewer").querySelector("canvas"));
  }

  /** The first photo of the list that passes this test, or null. */
  async first(test) {
    for (let start = 0; ; ) {
      const page = await this.#get(start);
      const found = page.photos.find(test);
      start += page.pageSize;
      if (found || start >= page.total) return found ?? null;
    }
  }

  #open(kind, start) {
    [this.#kind, this.#start] = [kind, start];
    this.#changes += 1;
    press(byId("strip-kinds"), kind);
    this.refresh();
  }

  async #get(start, withSurvey = false) {
    const query = new URLSearchParams({ start, name: byId("strip-name").value.trim() });
    if (this.#kind === "painted") query.set("painted", "");
    if (withSurvey) query.set("survey", "");
    return get(`measure/strip?${query}`);
  }

  async #survey() {
    this.#isSurveying = true;
    try {
      while (!byId("measure").hidden) {
        if (this.#isDone || this.isBusy() || document.hidden) await pause(REST_MILLISECONDS);
        if (this.isBusy() || document.hidden) continue;
        const changes = this.#changes;
        const page = await this.#get(this.#start, true);
        if (changes !== this.#changes) continue;
        // The photos must not move while the user is about to choose one.
        if (byId("strip").matches(":hover, :has(:focus-visible)")) this.#showProgress(page);
        else this.#show(page);
      }
    } finally {
      this.#isSurveying = false;
    }
  }

  #show(page) {
    this.#showProgress(page);
    this.thumbnails.show(page);
    this.thumbnails.mark(new Set([this.#marked]));
  }

  #showProgress({ checked, all, doubtful, leafless, painted, paths }) {
    this.#isDone = checked === all;
    const without = leafless ? `, ${count(leafless, "photo")} with no leaf` : "";
    const found = `${count(doubtful, "doubtful leaf", "doubtful leaves")}${without}, ${number(painted)} painted.`;
    const progress = this.#isDone ? `${count(all, "photo")}:` : `Checked ${number(checked)} of ${number(all)}:`;
    byId("strip-note").textContent = `${progress} ${found}`;
    showPaths(byId("measure-paths"), paths, "painted photo");
  }
}

function describe({ error, isDoubtful, isAccepted, diseasedShare, isPainted }) {
  if (error) return ["not measured", "flagged"];
  if (isDoubtful) return [isPainted ? "painted, doubtful" : "doubtful", "flagged"];
  const words = [diseasedShare !== null && percent(diseasedShare, 1), isAccepted && "accepted", isPainted && "painted"];
  return [words.filter(Boolean).join(", ")];
}
