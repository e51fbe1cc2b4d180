// Results: running the commands, with their progress, their files and how to repeat them.

import { byId, make, showProgress } from "./dom.js";
import { coalesced, get, inTurn, pause, request } from "./server.js";

const POLL_MILLISECONDS = 250;
const REPORT = "severity/report.html";

export class ResultsScreen {
  constructor() {
    this.jobs = [new Job("model", byId("save-model")), new Job("severity", byId("measure-all"))];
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
  #reportTime = null;

  /** `shortcut` is the button on another screen that also starts it. */
  constructor(name, shortcut) {
    this.path = `results/${name}`;
    this.card = byId(`job-${name}`);
    this.card.append(byId("job").content.cloneNode(true));
    this.follow = coalesced(() => this.#follow());
    this.#part(".start").textContent = this.card.dataset.action;
    this.#part(".start").onclick = shortcut.onclick = () => this.#start();
    this.#part(".cancel").onclick = () => request("POST", `${this.path}/cancel`);
  }

  #part(selector) {
    return this.card.querySelector(selector);
  }

  /** In turn, so that it begins only when every edit has been saved. */
  #start() {
    inTurn(async () => {
      await request("POST", `${this.path}/start`);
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
    this.card.dataset.state = status.state;
    this.#part(".start").disabled = isRunning;
    this.#part(".cancel").hidden = this.#part(".progress").hidden = !isRunning;
    showProgress(this.#part(".progress"), status);
    const warning = isRunning ? "" : this.#warning(status);
    Object.assign(this.#part(".warning"), { textContent: warning, hidden: !warning });
    this.#part(".printed").replaceChildren(...(status.state === "done" ? status.printed.map(block) : []));
    this.#part("pre").textContent = status.commands.join("\n");
    this.#showFiles(status);
  }

  #warning({ state, error, isOutdated }) {
    if (state === "failed") return error;
    if (state === "cancelled") return "It was cancelled. Any earlier results are as they were.";
    if (!isOutdated) return "";
    return `These results lack your latest changes. Press “${this.card.dataset.action}” again.`;
  }

  #showFiles({ files, madeAt }) {
    const address = (name) => `${this.path}/files/${name}`;
    const links = files.filter((name) => name !== REPORT).map((name) => make("a", { href: address(name) }, name));
    this.#part(".files").replaceChildren(...links);
    if (!files.includes(REPORT) || madeAt === this.#reportTime) return;
    this.#reportTime = madeAt;
    Object.assign(this.#part(".report"), { href: address(REPORT), hidden: false });
    Object.assign(byId("report"), { src: `${address(REPORT)}?made=${madeAt}`, hidden: false });
  }
}

/** A paragraph, or a table whose first row is its header. */
function block(printed) {
  if (typeof printed === "string") return make("p", {}, printed);
  const [header, ...rows] = printed;
  const row = (cells, tag) => make("tr", {}, ...cells.map((cell) => make(tag, {}, cell)));
  const body = make("tbody", {}, ...rows.map((cells) => row(cells, "td")));
  return make("div", { className: "scroll" }, make("table", {}, make("thead", {}, row(header, "th")), body));
}
