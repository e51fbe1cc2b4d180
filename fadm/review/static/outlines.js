// A photo's leaves and lesions: drawn over it, and in words beside it.

import { byId, count, make, number, percent } from "./dom.js";

const LESION_TINT = 0.3;
const NUMBER_RADIUS = 11;

export function withPaths(overlay) {
  const paths = (leaf) => Object.fromEntries(["outline", "lesionOutline", "yellowOutline"].map((name) => [name, new Path2D(leaf[name])]));
  return { ...overlay, leaves: overlay.leaves.map((leaf) => ({ ...leaf, ...paths(leaf) })) };
}

export function drawOverlay(context, { leaves, lesionColour, yellowColour }, scale) {
  context.save();
  // The paths run through the middles of pixels.
  context.translate(0.5, 0.5);
  context.lineJoin = "round";
  for (const leaf of leaves) {
    Object.assign(context, { globalAlpha: 1, strokeStyle: leaf.colour, lineWidth: 2 / scale });
    context.stroke(leaf.outline);
    for (const [path, colour] of [[leaf.yellowOutline, yellowColour], [leaf.lesionOutline, lesionColour]]) {
      Object.assign(context, { globalAlpha: LESION_TINT, fillStyle: colour });
      context.fill(path, "evenodd");
      Object.assign(context, { globalAlpha: 1, strokeStyle: colour, lineWidth: 1.25 / scale });
      context.stroke(path);
    }
  }
  if (leaves.length > 1) leaves.forEach((leaf, at) => drawNumber(context, leaf, at + 1, scale));
  context.restore();
}

/** The number that the leaf has in the tables. A line leads to a leaf that has no room for it. */
function drawNumber(context, { home, numberPlace }, leafNumber, scale) {
  Object.assign(context, { strokeStyle: "#000", fillStyle: "#fff", lineWidth: 1 / scale });
  context.stroke(new Path2D(`M${home.join(" ")} ${numberPlace.join(" ")}`));
  context.save();
  context.translate(...numberPlace);
  context.scale(1 / scale, 1 / scale);
  context.beginPath();
  context.arc(0, 0, NUMBER_RADIUS, 0, 2 * Math.PI);
  context.fill();
  Object.assign(context, { fillStyle: "#000", font: "600 12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  context.fillText(leafNumber, 0, 1);
  context.restore();
}

export function showOverlayText({ diseasedShare, leaves, doubts, problem, isAccepted, isTaught, isDrawn }) {
  const notes = [];
  if (leaves.length) {
    const lesions = count(leaves.reduce((sum, leaf) => sum + leaf.lesions, 0), "lesion");
    const area = leaves[0].area === null ? "" : ` of ${number(Math.round(leaves.reduce((sum, leaf) => sum + leaf.area, 0)))} mm²`;
    notes.push(`${lesions} on ${count(leaves.length, "leaf", "leaves")}${area}.`);
  }
  for (const { reason, remedy } of doubts) notes.push(`Doubtful: ${reason}. ${remedy}`);
  if (isAccepted) notes.push("You have accepted its outline, so it counts in the summary.");
  if (problem) notes.push(problem);
  if (isDrawn) notes.push("Its own masks are measured, so strokes change only other photos.");
  else if (isTaught) notes.push("Learnt from your strokes.");
  else if (!doubts.length && !isAccepted) notes.push("If the outlines are wrong, paint a short stroke there.");
  const answer = leaves.length ? [percent(diseasedShare, 1), " ", make("small", {}, "diseased")] : ["No leaf"];
  showSeverity(answer, notes.join(" "), doubts.length > 0);

  const each = (leaf, at) =>
    make("li", { className: leaf.isDoubtful ? "flagged" : "" }, make("b", {}, at + 1), ` ${percent(leaf.diseasedShare, 1)}`);
  byId("severity-leaves").replaceChildren(...(leaves.length > 1 ? leaves.map(each) : []));
  byId("accept-outline").hidden = !isAccepted && !leaves.some((leaf) => leaf.isDoubtful);
  byId("accept-outline").firstChild.hidden = isAccepted;
  byId("accept-outline").lastChild.textContent = isAccepted ? "Doubt it again" : " The outline is right";
}

export function showSeverity(answer, note, isFlagged = false) {
  byId("severity-share").replaceChildren(...answer);
  byId("severity-note").textContent = note;
  byId("severity-leaves").replaceChildren();
  byId("accept-outline").hidden = true;
  byId("severity").classList.toggle("flagged", isFlagged);
}
