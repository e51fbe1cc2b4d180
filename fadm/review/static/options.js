// The options of measuring, and taking the scale from a ruler in a photo.

import { byId, make, onSubmit } from "./dom.js";
import { get, inTurn, save } from "./server.js";

const IN_THE_FORM = ["dpi", "mm_per_pixel", "min_lesion", "count", "grades", "summarise", "plot", "time"];

export class Options {
  #rulerPixels = 0;
  /** The names of options that an earlier run had, and that the form has no field for. */
  #others = [];

  /** `onChange` is called once a change has been saved. */
  constructor(onChange) {
    this.onChange = onChange;
    this.fields = byId("options-dialog").querySelector("form").elements;
    onSubmit(byId("options-dialog"), () => this.#save(this.#typed(), "the options"));
    onSubmit(byId("ruler-dialog"), () => {
      const scale = Number((asNumber(byId("ruler-length").value) / this.#rulerPixels).toPrecision(5));
      return this.#save({ dpi: null, mm_per_pixel: scale }, `a pixel is ${scale} mm`);
    });
    for (const button of document.querySelectorAll(".options")) button.onclick = () => this.open();
  }

  async open() {
    const { options, columns, grades } = await get("measure/options");
    const { scale, unit, min_lesion, count, grades: scales, time } = this.fields;
    scale.value = options.dpi ?? options.mm_per_pixel ?? "";
    unit.value = options.mm_per_pixel ? "mm_per_pixel" : "dpi";
    min_lesion.value = options.min_lesion ?? "";
    count.value = options.count;
    offer(scales, grades, options.grades);
    offer(time, ["", ...columns], options.time ?? "");
    offerSeveral(byId("summarise"), columns, options.summarise);
    offerSeveral(byId("plot"), columns, options.plot);
    byId("no-columns").hidden = columns.length > 0;
    this.#others = Object.keys(options).filter((name) => !IN_THE_FORM.includes(name));
    const others = this.#others.map((name) => `${name.replaceAll("_", " ")} (${options[name]})`);
    byId("other-options").hidden = !others.length;
    byId("other-options").lastChild.textContent = `Keep from an earlier run: ${others.join(", ")}`;
    this.fields.others.checked = true;
    show(byId("options-dialog"));
  }

  /** The user has drawn a line of so many of the file's pixels. */
  askLength(pixels) {
    this.#rulerPixels = pixels;
    byId("ruler-pixels").textContent = Math.round(pixels);
    byId("ruler-length").value = "";
    show(byId("ruler-dialog"));
  }

  #typed() {
    const { scale, unit, min_lesion, count, grades, time, others } = this.fields;
    return {
      ...Object.fromEntries(others.checked ? [] : this.#others.map((name) => [name, null])),
      ...{ dpi: null, mm_per_pixel: null, [unit.value]: scale.value.trim() ? asNumber(scale.value) : null },
      min_lesion: min_lesion.value.trim().replace(",", ".") || null,
      ...{ count: count.value, grades: grades.value, time: time.value || null },
      ...{ summarise: ticked(byId("summarise")), plot: ticked(byId("plot")) },
    };
  }

  async #save(options, text) {
    await inTurn(() => save("PATCH", "measure/options", { options }, text), { rethrow: true });
    this.onChange();
  }
}

function show(dialog) {
  dialog.querySelector(".warning").hidden = true;
  dialog.showModal();
}

/** A decimal comma is allowed, unless it could mark thousands. */
function asNumber(typed) {
  const text = typed.trim();
  if (/^[1-9]\d{0,2},\d{3}$/.test(text)) throw new Error(`Write ${text} without the comma, or with a decimal point.`);
  const value = Number(text.replace(",", "."));
  if (!(value > 0 && value < Infinity)) throw new Error(`“${text}” is not a number above 0.`);
  return value;
}

function offer(select, names, chosen) {
  select.replaceChildren(...[...new Set([...names, chosen])].map((name) => new Option(name || "None", name)));
  select.value = chosen;
}

/** The chosen ones come first, which keeps their order. "" is a choice of none, unlike the default. */
function offerSeveral(group, names, text) {
  const chosen = text?.split(",").filter(Boolean) ?? [];
  const box = (value) => make("label", {}, make("input", { type: "checkbox", value, checked: chosen.includes(value) }), value);
  group.replaceChildren(...[...new Set([...chosen, ...names])].map(box));
  group.dataset.isNone = text === "";
}

function ticked(group) {
  const names = [...group.querySelectorAll(":checked")].map((box) => box.value);
  return names.length || group.dataset.isNone === "true" ? names.join(",") : null;
}
