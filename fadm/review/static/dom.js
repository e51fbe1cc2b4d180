// Building the page. Text is only ever added as text, and never read as HTML.

const HINT_MILLISECONDS = 5000;

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function byId(id) {
  return document.getElementById(id);
}

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function number(value) {
  return value.toLocaleString("en");
}

export function count(value, noun, plural = `${noun}s`) {
  return `${number(value)} ${value === 1 ? noun : plural}`;
}

export function percent(fraction, digits = 0) {
  return `${(100 * fraction).toFixed(digits)}%`;
}

/** Marks the one button of a group that has this value. */
export function press(group, value) {
  for (const button of group.querySelectorAll("button")) {
    button.setAttribute("aria-pressed", button.value === value);
  }
}

export function onChoice(group, choose) {
  group.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (button) choose(button.value);
  });
}

/** Replaces a group's buttons, and keeps the keyboard on the one with the same value. */
export function replaceButtons(group, buttons) {
  // Buttons that were replaced halfway through a click would lose it.
  const values = (elements) => JSON.stringify([...elements].map((element) => element.value ?? null));
  if (values(buttons) === values(group.children)) return;
  const focused = group.contains(document.activeElement) ? document.activeElement.value : null;
  group.replaceChildren(...buttons);
  buttons.find((button) => button.value === focused)?.focus({ preventScroll: true });
}

let hintTimer = null;

/** Says for a few seconds why a key or a click did nothing. With "", it stops saying so. */
export function hint(text) {
  Object.assign(byId("hint"), { textContent: text, hidden: !text });
  clearTimeout(hintTimer);
  if (text) hintTimer = setTimeout(() => hint(""), HINT_MILLISECONDS);
}

/** The dialog closes once `action` has succeeded. It covers the page, so it shows any error itself. */
export function onSubmit(dialog, action) {
  const [form, problem] = [dialog.querySelector("form"), dialog.querySelector(".warning")];
  dialog.querySelector(".cancel").onclick = () => dialog.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    try {
      await action();
      dialog.close();
    } catch (error) {
      Object.assign(problem, { textContent: error.message, hidden: false });
    } finally {
      form.ariaBusy = "false";
    }
  };
}

/** Tells of a manifest's rows that match no photo, and of photos that were found elsewhere. */
export function showPaths(details, { file, movedFrom, strayCount, strays }, noun) {
  const [summary, note, list] = details.children;
  details.hidden = !strayCount && !movedFrom;
  details.classList.toggle("flagged", strayCount > 0);
  const match = strayCount === 1 ? "matches" : "match";
  summary.textContent = strayCount ? `${count(strayCount, noun)} in ${file} ${match} no photo` : "The photos have moved";
  const notes = [];
  if (movedFrom) notes.push(`${file} had the photos in ${movedFrom}. They were found here by their names.`);
  if (strayCount) notes.push("The rows below stay in the file. Correct their paths there, or delete them.");
  note.textContent = notes.join(" ");
  const more = strayCount > strays.length ? [`and ${number(strayCount - strays.length)} more`] : [];
  list.replaceChildren(...[...strays, ...more].map((path) => make("li", {}, path)));
}

export function showProgress(element, { stage = "Starting", done, total }) {
  const bar = make("progress", { ariaLabel: stage });
  let text = `${stage}…`;
  if (total && done < total) {
    Object.assign(bar, { max: total, value: done });
    text = `${stage}: ${number(done)} of ${number(total)}`;
  }
  // A new bar would start its animation again.
  if (element.textContent !== text) element.replaceChildren(text, bar);
}
