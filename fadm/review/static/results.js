// Results: making them, with their progress, their files, and whether they are up to date.

import { byId, make, showProgress } from "./dom.js";
import { coalesced, get, inTurn, pause, request } from "./server.js";

const POLL_MILLISECONDS = 250;
const REPORT = "severity/report.html";

export class ResultsScreen {
  section = "results";

  constructor() {
    this.jobs = [new Job("model", byId("save-model")), new Job("severity", byId("measure-all"))];
  }

  enter() {
    // Until the server has said that they are up to date, they must not look so.
    for (const job of this.jobs) job.card.ariaBusy = "true";
    return this.refresh();
  }

  refresh() {
    return Promise.all(this.jobs.map((job) => job.follow()));
  }

  key() {
    return false;
  }

  undo() {}
}

class Job {
  #edition = null;

  /** `shortcut` is the button on another screen that also starts it. */
  constructor(name, shortcut) {
    this.path = `results/${name}`;
    this.card = byId(`job-${name}`);
    this.card.append(byId("job").content.cloneNode(true));
    this.hasReport = name === "severity";
    this.follow = coalesced(() => this.#follow());
    this.#part(".start").textContent = this.card.dataset.action;
    this.#part(".start").onclick = shortcut.onclick = () => this.#start();
    this.#part(".cancel").onclick = () => request("POST", `${this.path}/cancel`);
    this.#part(".options").hidden = !this.hasReport;
  }

  #part(selector) {
    return this.card.querySelector(selector);
  }

  /** In turn, so that it begins only when every edit has been saved. */
  #start() {
    inTurn(async () => {
      await request("POST", `${this.path}/start`);
      this.#show({ state: "running" });
      location.hash = "results";
      this.card.parentNode.prepend(this.card);
      this.card.parentNode.scrollTop = 0;
      this.follow();
    });
  }

  async #follow() {
    for (;;) {
      const status = await get(this.path);
      this.#show(status);
      if (status.state !== "running") return;
      await pause(POLL_MILLISECONDS);
    }
  }

  #show(status) {
    const isRunning = status.state === "running";
    Object.assign(this.card.dataset, { state: status.state, outdated: isRunning || status.outdated.length > 0 });
    this.card.ariaBusy = "false";
    this.#part(".start").disabled = this.#part(".made").hidden = isRunning;
    this.#part(".cancel").hidden = this.#part(".progress").hidden = !isRunning;
    showProgress(this.#part(".progress"), status);
    const outdated = isRunning ? "" : this.#whyOutdated(status.outdated);
    say(this.#part(".warning"), isRunning ? "" : `${ending(status)} ${outdated}`.trim());
    if (this.hasReport) say(byId("report-warning"), isRunning ? "This is the earlier report. A new one is being made." : outdated);
    if (isRunning) return;
    this.#part(".summary").replaceChildren(...status.summary.map(block));
    this.#part("pre").textContent = status.commands.join("\n");
    this.#showFiles(status);
  }

  #whyOutdated(changed) {
    if (!changed.length) return "";
    const again = `Press “${this.card.dataset.action}” to make them again.`;
    if (changed.includes("unknown")) {
      return `These results may be outdated: this page has no record of what they were made from. ${again}`;
    }
    const what = new Intl.ListFormat("en-GB").format(changed.map((kind) => `the ${kind}`));
    return `These results are outdated, by a change of ${what}. ${again}`;
  }

  #showFiles({ files, edition }) {
    const address = (name) => `${this.path}/files/${name}`;
    const links = (name) => {
      const excel = name.endsWith(".csv") ? [" ", make("a", { href: `${address(name)}?excel`, className: "note" }, "(Excel)")] : [];
      return make("span", {}, make("a", { href: address(name) }, name.split("/").pop()), ...excel);
    };
    this.#part(".files").replaceChildren(...files.filter((name) => name !== REPORT).map(links));
    if (!this.hasReport || edition === this.#edition) return;
    this.#edition = edition;
    const hidden = !files.includes(REPORT);
    Object.assign(this.#part(".report"), { href: address(REPORT), hidden });
    byId("report-pane").hidden = hidden;
    // A new address in the old frame would leave the old report behind the Back button.
    const frame = byId("report").cloneNode();
    if (!hidden) frame.src = `${address(REPORT)}?edition=${edition}`;
    byId("report").replaceWith(frame);
  }
}

function ending({ state, error }) {
  if (state === "cancelled") return "It was cancelled, and no result was changed.";
  return state === "failed" ? error : "";
}

function say(element, text) {
  Object.assign(element, { textContent: text, hidden: !text });
}

/** A paragraph, or a table whose first row is its header. */
function block(content) {
  if (typeof content === "string") return make("p", {}, content);
  const [header, ...rows] = content;
  const row = (cells, tag) => make("tr", {}, ...cells.map((cell) => make(tag, {}, cell)));
  const body = make("tbody", {}, ...rows.map((cells) => row(cells, "td")));
  return make("div", { className: "scroll" }, make("table", {}, make("thead", {}, row(header, "th")), body));
}
