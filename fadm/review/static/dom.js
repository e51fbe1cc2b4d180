// Building the page. Text is only ever added as text, and never read as HTML.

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
  const text = (elements) => JSON.stringify([...elements].map((element) => element.textContent));
  if (text(buttons) === text(group.children)) return;
  const focused = group.contains(document.activeElement) ? document.activeElement.value : null;
  group.replaceChildren(...buttons);
  buttons.find((button) => button.value === focused)?.focus({ preventScroll: true });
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
