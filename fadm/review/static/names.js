// Long names in little room, cut so that those on one page still differ.

const WORDS = /\p{L}+|\p{N}+|./gsu;
const FEWEST_LETTERS = 6;
const ruler = new OffscreenCanvas(1, 1).getContext("2d");

/** As `shortNames`, with as many characters as fit on one line of this element. */
export function namesThatFit(names, element) {
  const { fontSize, fontFamily } = getComputedStyle(element);
  ruler.font = `${fontSize} ${fontFamily}`;
  const fits = (text) => ruler.measureText(text).width <= element.clientWidth;
  for (let most = Math.ceil(element.clientWidth / ruler.measureText("n").width) + 2; ; most -= 1) {
    const short = shortNames(names, Math.max(most, FEWEST_LETTERS));
    if (most <= FEWEST_LETTERS || [...short.values()].every(fits)) return short;
  }
}

/** A map from each name to one of at most `most` characters. */
export function shortNames(names, most) {
  const distinct = [...new Set(names)];
  const words = distinct.map((name) => name.match(WORDS) ?? []);
  const shared = new Set(words[0]?.filter((word) => distinct.length > 1 && words.every((own) => own.includes(word))));
  const isShared = (word) => shared.has(word);
  const short = new Map(
    distinct.map((name, at) => {
      if ([...name].length <= most) return [name, name];
      // The words that all the names have go first, from either end.
      const first = words[at].findIndex((word) => !isShared(word));
      const last = words[at].findLastIndex((word) => !isShared(word));
      const telling = first < 0 ? name : words[at].slice(first, last + 1).join("");
      const start = first > 0 ? "…" : "";
      return [name, withoutMiddle(start + telling, most)];
    }),
  );
  const groups = [...Map.groupBy(distinct, (name) => short.get(name)).values()];
  const alike = groups.filter((group) => group.length > 1).flat();
  for (const name of alike) short.set(name, differences(name, alike, most));
  return short;
}

function withoutMiddle(text, most) {
  const letters = [...text];
  if (letters.length <= most) return text;
  const head = Math.floor((most - 1) / 3);
  return [...letters.slice(0, head), "…", ...letters.slice(head + 1 - most)].join("");
}

/** The letters at which a name first differs from each of the others, and those around them. */
function differences(name, others, most) {
  const letters = [...name];
  const firstDifference = (other) => letters.findIndex((letter, at) => letter !== other[at]);
  const places = new Set(others.map((other) => firstDifference([...other])).filter((at) => at >= 0));
  if (!places.size) places.add(letters.length - 1);
  const reach = Math.max(0, Math.floor(((most - 1) / places.size - 2) / 2));
  const isKept = (at) => [...places].some((place) => Math.abs(at - place) <= reach);
  return letters.map((letter, at) => (isKept(at) ? letter : "…")).join("").replace(/…+/g, "…");
}
