// Sections, and each kind of part in them; see sections.py.
import { card, el, points } from "./dom.js";
import { heatMap } from "./heat_map.js";
import { curvePlot, histogram, intervalPlot } from "./plots.js";
import { table } from "./table.js";
import { drawText, linked, warning } from "./text.js";

const PARTS = {
  sentences: ({ lines }) => lines.length > 0 && points(...lines.map(drawText)),
  tiles: ({ tiles }) => el("div.tiles", {}, tiles.map(tile)),
  table: (part) => table(part, part.rows[0]?.details && (({ details }) => details.map(drawPart))),
  heat_map: heatMap,
  interval_plot: intervalPlot,
  curve: curvePlot,
  histogram,
};

/** Narrow sections that follow each other stand side by side. */
export function drawSections(sections) {
  const drawn = [];
  sections.forEach((section, at) => {
    if (section.narrow && !sections[at - 1]?.narrow) drawn.push(el("div.pair"));
    if (section.narrow) drawn.at(-1).append(drawSection(section));
    else drawn.push(drawSection(section));
  });
  return drawn;
}

function drawSection({ title, about, parts }) {
  const content = parts.map(drawPart);
  return title ? card(title, about.length > 0 && drawText(about), content) : content;
}

function drawPart(part) {
  return PARTS[part.kind](part);
}

function tile({ title, amount, detail, warnings }) {
  return el(
    warnings.length ? "div.tile.doubted" : "div.tile",
    {},
    el("strong", {}, linked(amount.text, amount.link)),
    el("span", {}, title),
    amount.range && el("small", {}, `95% interval ${amount.range}`),
    el("small", {}, drawText(detail)),
    warnings.map((each) => el("small", {}, warning(each))),
  );
}
