// One list of the collection, with the buttons that choose it. It changes only when it is asked to.

import { byId, make, number, onChoice, percent, press, replaceButtons } from "./dom.js";
import { keptOverReload } from "./memory.js";
import { shortNames } from "./names.js";
import { Thumbnails } from "./thumbnails.js";

const NO_PAGE = { photos: [], start: 0, total: 0, pageSize: 0, counts: null };
const CLASS_LETTERS = 12;

export class Pile {
  /** A search by name is of all the photos, whatever the kind. */
  #query = keptOverReload("pile", () => this.#query) ?? { kind: "predicted", className: "", text: "", start: 0 };
  #page = NO_PAGE;
  #layout = null;
  /** Counts the requests, as only the latest may be shown. */
  #asked = 0;

  constructor(desk, about) {
    Object.assign(this, { desk, about });
    this.thumbnails = new Thumbnails(byId("pile"), byId("pile-pages"), {
      address: (photo) => `label/photos/${photo.number}/${this.#layout.picture()}.jpg`,
      describe: (photo) => this.#describe(photo),
      choose: (photo, event) => desk.screen.choose(photo, event),
      turn: (start) => this.open({ start }),
    });
    onChoice(byId("pile-kinds"), (kind) => this.open({ kind, className: "", text: "", start: 0 }));
    onChoice(byId("pile-classes"), (className) => this.open({ className, start: 0 }));
    byId("pile-name").oninput = (event) => this.open({ className: "", text: event.target.value, start: 0 });
    this.thumbnails.followsInput(byId("pile-name"));
  }

  get photos() {
    return this.#page.photos;
  }

  get pageSize() {
    return this.#page.pageSize;
  }

  /** Whether the page is of photos that wait for a label. */
  get isToLabel() {
    return this.#kind === "predicted" && this.photos.length > 0;
  }

  /** For another screen: the `size` of a page and of a `picture`, and whether a list `needsClass`. */
  arrange(layout) {
    this.#layout = layout;
    this.freeze();
    this.#show(NO_PAGE);
  }

  /** The user wants another list. The old one goes at once, so that nothing in it is clicked. */
  async open(changes) {
    this.#query = { ...this.#query, ...changes };
    this.#show(NO_PAGE);
    this.desk.screen.redraw();
    if (await this.load()) this.desk.screen.listed();
  }

  /** Sorts the list anew. False if another request has overtaken this one. */
  async load() {
    const asked = ++this.#asked;
    let query = this.#query;
    let page = await this.#fetch(query);
    const wanted = this.#classToShow(page);
    if (wanted !== query.className && asked === this.#asked) {
      query = { ...query, className: wanted, start: 0 };
      page = await this.#fetch(query);
    }
    if (asked !== this.#asked) return false;
    this.#query = { ...query, start: page.start };
    this.#show(page);
    this.desk.screen.redraw();
    return true;
  }

  /** No response that is still on its way will change the list. */
  freeze() {
    this.#asked += 1;
  }

  /** The first photo that passes `test`, from this page on. Its page is shown, if that `isWanted`. */
  async turnTo(test, isWanted) {
    const asked = ++this.#asked;
    for (let query = this.#query; ; ) {
      const page = await this.#fetch(query);
      if (asked !== this.#asked || !isWanted()) return null;
      const found = page.photos.find(test);
      query = { ...query, start: page.start + page.pageSize };
      if (!found && query.start < page.total) continue;
      if (found) this.restore({ query: { ...query, start: page.start }, page });
      return found ?? null;
    }
  }

  snapshot() {
    return { query: this.#query, page: this.#page };
  }

  /** A page that no longer fits the window is sorted anew. */
  restore({ query, page }) {
    this.freeze();
    this.#query = query;
    if (page.pageSize !== this.#layout.size()) this.open({});
    else if (page !== this.#page) this.#show(page);
  }

  /** The captions follow the answers, while the photos stay where they are. */
  redraw() {
    this.shortClasses = shortNames(this.desk.overview?.classes.map(({ name }) => name) ?? [], CLASS_LETTERS);
    this.thumbnails.redraw();
  }

  get #kind() {
    return this.#query.text.trim() ? "all" : this.#query.kind;
  }

  #fetch({ className, text, start }) {
    const query = new URLSearchParams({ class: className, name: text.trim(), start, size: this.#layout.size() });
    return this.desk.fetch(`label/pile/${this.#kind}?${query}`, ({ photos }) => photos);
  }

  #classesIn({ counts }) {
    const sizes = new Map(counts);
    return this.desk.overview.classes.map(({ name }) => name).filter((name) => sizes.has(name));
  }

  get #needsClass() {
    return this.#layout.needsClass && this.#kind === "predicted";
  }

  /** Another one, once the last photo of this class has gone, or it was renamed. */
  #classToShow(page) {
    const classes = this.#classesIn(page);
    if (classes.includes(this.#query.className)) return this.#query.className;
    return this.#needsClass ? (classes[0] ?? "") : "";
  }

  #show(page) {
    this.#page = page;
    if (byId("pile-name").value !== this.#query.text) byId("pile-name").value = this.#query.text;
    press(byId("pile-kinds"), this.#kind);
    if (page.counts) this.#showClasses(page);
    press(byId("pile-classes"), this.#query.className);
    byId("pile").ariaBusy = String(!page.counts);
    byId("pile-note").textContent = page.counts ? page.problem || this.#note(page) : "Sorting…";
    this.thumbnails.show(page);
  }

  #showClasses(page) {
    const sizes = new Map(page.counts);
    const names = this.#classesIn(page);
    if (!this.#needsClass || !names.length) names.unshift("");
    sizes.set("", [...sizes.values()].reduce((sum, one) => sum + one, 0));
    const chip = (value) => make("button", { value }, make("bdi", {}, value || "All"), " ", make("small"));
    replaceButtons(byId("pile-classes"), names.map(chip));
    byId("pile-classes").querySelectorAll("small").forEach((tally, at) => (tally.textContent = number(sizes.get(names[at]))));
  }

  #note({ photos }) {
    const [kind, isGrid] = [this.#kind, this.#layout.needsClass];
    if (kind === "disputed") {
      return photos.length ? "From your other labels, the model takes these for another class." : "The model disagrees with none of your labels.";
    }
    if (!photos.length) return kind === "predicted" ? "Every photo has a label or was skipped." : "There are no such photos.";
    if (kind === "all") return "All photos with that in their names.";
    if (kind !== "predicted") return "The latest first. Click one to change it.";
    if (photos[0].predicted && isGrid) return "Least sure first. Click the wrong ones and give them their class. Then confirm the rest.";
    if (photos[0].predicted) return "Least sure first. Click one to go through this list.";
    const unused = this.about.hasUnusedLabels ? " The labels that came with them play no part." : "";
    return `These are sorted once two classes have labels.${unused}`;
  }

  #describe(photo) {
    const { label, picked } = this.desk.answerOf(photo);
    const short = (name) => this.shortClasses?.get(name) ?? name;
    if (label && photo.predicted && photo.answer.label === label && photo.predicted !== label) {
      return [`${short(label)}, or ${short(photo.predicted)}?`, "flagged"];
    }
    if (label || picked) return [label ? `✓ ${short(label)}` : "skipped", "answered"];
    if (!photo.predicted) return [""];
    const guess = this.#query.className ? "" : `${short(photo.predicted)} `;
    return photo.isUnfamiliar ? [`${guess}unfamiliar`, "flagged"] : [`${guess}${percent(photo.confidence)}`];
  }
}
