// Adding classes, and renaming, merging and removing them.

import { byId, count, make, onSubmit } from "./dom.js";
import { inTurn, save } from "./server.js";

const KEEP = "keep";
const REMOVE = "remove";

export class ClassEditor {
  #classes = [];
  /** The dialog's rows: each class, with the `input` for its name and the `fate` that is chosen. */
  #rows = [];

  /** After each edit, `onEdit` gets its number and what it did. */
  constructor(onEdit) {
    this.onEdit = onEdit;
    byId("class-form").onsubmit = (event) => {
      event.preventDefault();
      this.#add(byId("class-name"));
    };
    byId("edit-classes").onclick = () => {
      this.#rows = this.#classes.map((one) => this.#row(one));
      byId("class-rows").replaceChildren(...this.#rows.flatMap(({ input, fate }) => [input, fate]));
      byId("class-problem").hidden = true;
      byId("class-dialog").showModal();
    };
    onSubmit(byId("class-dialog"), () => inTurn(() => this.#saveRows(), { rethrow: true }));
  }

  show(classes) {
    this.#classes = classes;
    byId("edit-classes").disabled = !classes.some(({ isOwn }) => isOwn);
  }

  /** The keyboard stays in the box, as the letters of the next name must not run as shortcuts. */
  #add(input) {
    const name = input.value.trim();
    input.value = "";
    input.focus();
    if (name) inTurn(() => this.#save("POST", { name }, `added ${name}`));
  }

  #row({ name, labels, isOwn }) {
    const input = make("input", { value: name, ariaLabel: `The name of ${name}`, disabled: !isOwn, maxLength: 100 });
    const options = [new Option(isOwn ? `Keep (${count(labels, "label")})` : "The model's own", KEEP)];
    this.#classes.forEach((other, at) => other.name !== name && options.push(new Option(`Merge into ${other.name}`, at)));
    if (!labels) options.push(new Option("Remove", REMOVE));
    const onchange = () => (input.disabled = fate.value !== KEEP);
    const fate = make("select", { ariaLabel: `What to do with ${name}`, disabled: !isOwn, onchange }, ...options);
    return { name, input, fate };
  }

  /** All the rows at once, so that none is lost and two names can be swapped. */
  async #saveRows() {
    const [renamed, merged, told] = [[], [], []];
    for (const { name, input, fate } of this.#rows) {
      const into = this.#rows[fate.value]?.name ?? "";
      if (fate.value !== KEEP) {
        merged.push([name, into]);
        told.push(into ? `${name} is merged into ${into}` : `removed ${name}`);
      } else if (input.value !== name) {
        renamed.push([name, input.value]);
        told.push(`${name} is now ${input.value}`);
      }
    }
    const body = { renamed: Object.fromEntries(renamed), merged: Object.fromEntries(merged) };
    if (told.length) await this.#save("PATCH", body, told.join(", "));
  }

  async #save(method, body, text) {
    const { edit } = await save(method, "label/classes", body, text);
    await this.onEdit(edit, text);
  }
}
