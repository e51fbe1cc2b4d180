// The collection beside the photo: sorted into its predicted classes, labelled, or skipped.

import { byId, count, make, number, onChoice, percent, press, replaceButtons } from "./dom.js";
import { coalesced, get } from "./server.js";
import { Thumbnails } from "./thumbnails.js";

export class Piles {
  #kind = "predicted";
  #className = "";
  #start = 0;
  #overview = null;
  #load = coalesced(() => this.#show());

  constructor(about, choose) {
    this.about = about;
    this.thumbnails = new Thumbnails(byId("pile"), byId("pile-pages"), {
      folder: "label",
      describe: (photo) => this.#describe(photo),
      choose,
      turn: (start) => this.#open(this.#kind, this.#className, start),
    });
    onChoice(byId("pile-kinds"), (kind) => this.#open(kind, "", 0));
    onChoice(byId("pile-classes"), (name) => this.#open(this.#kind, name, 0));
  }

  refresh(overview) {
    this.#overview = overview;
    const { leftOut, leftOutCount } = overview;
    const [summary, list] = byId("left-out").children;
    byId("left-out").hidden = !leftOutCount;
    summary.textContent = `${count(leftOutCount, "file")} left out`;
    list.replaceChildren(...leftOut.map(([name, cause]) => make("li", {}, `${name}: ${cause}`)));
    this.#load();
  }

  mark(photoNumber) {
    this.thumbnails.mark(photoNumber);
  }

  #open(kind, className, start) {
    [this.#kind, this.#className, this.#start] = [kind, className, start];
    byId("pile").scrollTop = 0;
    this.#load();
  }

  async #show() {
    const kind = this.#kind;
    const query = new URLSearchParams({ class: this.#className, start: this.#start });
    const pile = await get(`label/pile/${kind}?${query}`);
    if (kind !== this.#kind) return;
    // Its last photo has gone, or it was renamed.
    if (this.#className && !pile.total) return this.#open(kind, "", 0);
    press(byId("pile-kinds"), kind);
    this.#showClasses(new Map(pile.counts));
    byId("pile-note").textContent = pile.problem || this.#note(pile);
    this.thumbnails.show(pile);
  }

  #showClasses(counts) {
    const chip = (value, text, total) =>
      make("button", { value, title: text }, make("bdi", {}, text), " ", make("small", {}, number(total)));
    const names = this.#overview.classes.map(({ name }) => name).filter((name) => counts.has(name));
    const total = [...counts.values()].reduce((sum, one) => sum + one, 0);
    const chips = [chip("", "All", total), ...names.map((name) => chip(name, name, counts.get(name)))];
    replaceButtons(byId("pile-classes"), chips);
    press(byId("pile-classes"), this.#className);
  }

  #note({ photos }) {
    if (!photos.length) return "There are no such photos.";
    if (this.#kind !== "predicted") return "The latest first. Click one to change it.";
    if (photos[0].predicted) return "Least sure first. Click one to correct it.";
    const unused = this.about.hasUnusedLabels ? " The labels that came with them play no part." : "";
    return `These are sorted once two classes have labels.${unused}`;
  }

  #describe({ name, answer, predicted, confidence, isUnfamiliar }) {
    const fileName = name.split("/").pop();
    if (answer.label) return [answer.label, fileName];
    if (!predicted) return [fileName, ""];
    if (isUnfamiliar) return [predicted, "unfamiliar", true];
    return [predicted, `${percent(confidence)} sure`];
  }
}
