// A shaded table. Each cell's number is written in it.
import { el, position, scroller } from "./dom.js";
import { drawText } from "./text.js";

const HEADING_CHARACTERS = 50; // that fit across a map

/** Where the columns are the rows again, they are numbered if their names would not fit. */
export function heatMap({ rows, columns, corner, cells }) {
  const longest = Math.max(HEADING_CHARACTERS / rows.length, 3);
  const isSquare = JSON.stringify(rows) === JSON.stringify(columns);
  const isNumbered = isSquare && rows.some((name) => name.length > longest);
  const grid = rows.map(() => columns.map(() => el("td")));
  for (const [row, column, text, depth, title] of cells) {
    const style = { "--shade": position(depth) };
    grid[row][column] = el("td.shaded", { style, title }, drawText(text));
  }
  const heading = (name, at) =>
    el("th", { scope: "col", title: name }, isNumbered ? at + 1 : withWholeDates(name));
  const line = (name, row) => {
    const title = el("div", {}, el("bdi", {}, name), isNumbered && el("small", {}, row + 1));
    return el("tr", {}, el("th", { scope: "row" }, title), grid[row]);
  };
  const head = el("tr", {}, el("th.corner", {}, corner), columns.map(heading));
  return scroller(el("table.heat", {}, head, rows.map(line)));
}

function withWholeDates(name) {
  const parts = name.split(/(\d{4}-\d\d-\d\d)/);
  return el(
    "bdi",
    {},
    parts.map((part, at) => (at % 2 ? el("span", {}, part) : part)),
  );
}
