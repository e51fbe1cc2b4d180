// Adding, renaming and removing classes.

import { byId, count, make } from "./dom.js";
import { inTurn, save } from "./server.js";

const add = (name) => save("POST", "label/classes/add", { name }, `added ${name}`);
const remove = (name) => save("POST", "label/classes/remove", { name }, `removed ${name}`);
const rename = (name, to) => save("POST", "label/classes/rename", { name, to }, `${name} is now ${to}`);

export class ClassEditor {
  #classes = [];

  /** After each edit, `onEdit` gets a function that takes it back. */
  constructor(onEdit) {
    this.onEdit = onEdit;
    const input = byId("class-name");
    byId("class-form").onsubmit = (event) => {
      event.preventDefault();
      const typed = input.value;
      input.value = "";
      // So that the next key labels the photo.
      byId("label-viewer").querySelector("canvas").focus();
      inTurn(async () => {
        const { name } = await add(typed);
        await onEdit(() => remove(name));
      });
    };
    byId("edit-classes").onclick = () => {
      this.#showRows();
      byId("class-dialog").showModal();
    };
  }

  show(classes) {
    this.#classes = classes;
    byId("edit-classes").disabled = !classes.some(({ isOwn }) => isOwn);
  }

  #showRows() {
    byId("class-problem").hidden = true;
    byId("class-rows").replaceChildren(...this.#classes.map((one) => this.#row(one)));
  }

  #row({ name, labels, isOwn }) {
    const input = make("input", { value: name, ariaLabel: `The name of ${name}`, disabled: !isOwn });
    if (!isOwn) return make("form", {}, input, make("span", { className: "note" }, "The model's own"));
    const onsubmit = (event) => {
      event.preventDefault();
      this.#edit(async () => {
        const saved = await rename(name, input.value);
        return () => rename(saved.name, name);
      });
    };
    const onclick = () =>
      this.#edit(async () => {
        await remove(name);
        return () => add(name);
      });
    const title = labels ? `It has ${count(labels, "label")}.` : "";
    const remover = make("button", { type: "button", disabled: labels > 0, title, onclick }, "Remove");
    return make("form", { onsubmit }, input, make("button", {}, "Rename"), remover);
  }

  /** A refusal is shown in the dialog, which covers the rest of the page. */
  #edit(change) {
    inTurn(async () => {
      try {
        await this.onEdit(await change());
        byId("class-dialog").close();
      } catch (error) {
        Object.assign(byId("class-problem"), { textContent: error.message, hidden: false });
      }
    });
  }
}
