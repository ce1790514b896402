// A table that sorts, filters and grows on request. Its state is kept in the address.
import { amendView, currentView } from "./address.js";
import { button, counted, el, fill, largest, number, position, scroller } from "./dom.js";
import { bar, gauge } from "./plots.js";
import { amountIn, drawText, wordsOf } from "./text.js";

const PAGE = 25;
const MOST_GAUGES = 3; // columns in one table

/** From a table of plain.py. `detail(row)`, if given, builds what opens beneath a row. */
export function table({ name, columns, rows, omitted, sorted_by: sortedBy }, detail) {
  const state = (key) => currentView().query.get(`${name}.${key}`);
  const keep = (key, value) => amendView({ [`${name}.${key}`]: value });
  const [kinds, list] = [columnKinds(columns, rows), el("div")];

  function order() {
    const column = columns.findIndex(({ title }) => title === (state("sort") ?? sortedBy));
    const rises = kinds[column]?.isNumeric === (state("reversed") !== null);
    return { column, sign: rises ? 1 : -1 };
  }

  function shownRows() {
    const [words, remark] = [(state("find") ?? "").toLowerCase(), state("remark")];
    const passes = (row) =>
      nameOf(row).toLowerCase().includes(words) && (!remark || remarksIn(row).includes(remark));
    const { column, sign } = order();
    const compare = (a, b) => compareCells(a.cells[column], b.cells[column], kinds[column], sign);
    return column < 0 ? rows.filter(passes) : rows.filter(passes).sort(compare);
  }

  function heading({ title }, index) {
    const { column, sign } = order();
    const sort = () => {
      keep("reversed", column === index && state("reversed") === null ? "yes" : undefined);
      keep("sort", title);
      draw();
      list.querySelector("thead tr").children[index].firstChild.focus();
    };
    const direction = column === index && (sign > 0 ? "ascending" : "descending");
    const attributes = { scope: "col", "aria-sort": direction, class: kinds[index].alignment };
    return el("th", attributes, button(title, sort));
  }

  function line(row) {
    const cells = row.cells.map((cell, at) =>
      el("td", { class: kinds[at].alignment }, kinds[at].draw(cell)),
    );
    if (!detail) return el("tr", { tabindex: -1 }, cells);
    const [own, beneath] = [nameOf(row), el("tr.detail")];
    const opener = button(null, () => {}, { class: "opener", "aria-label": own });
    const show = () => {
      const isOpen = state("open") === own;
      opener.setAttribute("aria-expanded", String(isOpen));
      fill(beneath, isOpen && el("td", { colspan: columns.length }, el("div", {}, detail(row))));
    };
    const onclick = ({ target, currentTarget }) => {
      if (target.closest("a")) return;
      const { top } = currentTarget.getBoundingClientRect();
      keep("open", state("open") === own ? undefined : own);
      list.querySelector('.opener[aria-expanded="true"]')?.dispatchEvent(new Event("refresh"));
      show();
      scrollBy(0, currentTarget.getBoundingClientRect().top - top);
    };
    opener.addEventListener("refresh", show);
    fill(cells[0], el("div.opening", {}, opener, el("div", {}, [...cells[0].childNodes])));
    show();
    return [el("tr.opens", { onclick, tabindex: -1 }, cells), beneath];
  }

  function draw() {
    const all = shownRows();
    const opened = all.findIndex((row) => nameOf(row) === state("open"));
    const shown = Math.max(Number(state("rows")) || PAGE, opened + 1);
    const head = el("thead", {}, el("tr", {}, columns.map(heading)));
    const body = el("tbody", {}, all.slice(0, shown).map(line));
    const more = () => {
      keep("rows", shown + 4 * PAGE);
      draw();
      list.querySelectorAll("tbody > [tabindex]")[shown].focus();
    };
    return fill(
      list,
      all.length ? scroller(el("table.list", {}, head, body)) : "No row passes these filters.",
      all.length > shown && button(`Show more (${number(all.length - shown)} left)`, more),
    );
  }

  const oninput = ({ target }) => {
    keep(target.name, target.value || undefined);
    draw();
  };
  const left = `The page leaves out ${counted(omitted, "more row")}; --json has all.`;
  return [rowFilters(rows, state, oninput), draw(), omitted > 0 && el("p.omission", {}, left)];
}

const nameOf = (row) => wordsOf(row.cells[0]);

function remarksIn({ cells }) {
  const remarks = cells.flat().filter(({ style }) => style === "remark" || style === "flag");
  return remarks.map(({ text }) => text);
}

function rowFilters(rows, state, oninput) {
  const remarks = [...new Set(rows.flatMap(remarksIn))];
  const option = (value) =>
    el("option", { value, selected: value === (state("remark") ?? "") }, value || "All");
  const fields = [
    rows.length > PAGE && [
      "Find",
      el("input", { type: "search", name: "find", value: state("find") }),
    ],
    remarks.length > 0 && [
      "Remark",
      el("select", { name: "remark" }, ["", ...remarks].map(option)),
    ],
  ];
  const labelled = fields.filter(Boolean).map((field) => el("label.field", {}, field));
  return labelled.length > 0 && el("div.filters", { oninput }, labelled);
}

/** How each column is sorted, aligned and drawn, which follows from its cells. */
function columnKinds(columns, rows) {
  const amountsAt = (at) =>
    rows.flatMap(({ cells }) => (cells[at][0]?.value === undefined ? [] : cells[at][0]));
  const fitsGauge = ({ interval, unit }) =>
    interval && (unit === "share" || unit === "coefficient");
  const gauged = columns.map((_, at) => amountsAt(at).some(fitsGauge));
  const hasRoom = gauged.filter(Boolean).length <= MOST_GAUGES;
  return columns.map(({ has_bars: hasBars }, at) => {
    const [isNumeric, isGauged] = [amountsAt(at).length > 0, gauged[at] && hasRoom];
    const most = largest(amountsAt(at).map(({ value }) => value)) || 1;
    const draw = (cell) => {
      if (hasBars) return bar(position(cell[0].value / most), drawText(cell));
      return isGauged && fitsGauge(cell[0] ?? {}) ? gauge(cell[0]) : drawText(cell);
    };
    return { isNumeric, draw, alignment: isNumeric && !hasBars && !isGauged && "numeric" };
  });
}

/** Empty cells come last in either direction. */
function compareCells(first, second, { isNumeric }, sign) {
  const key = (cell) => (isNumeric ? (amountIn(cell)?.value ?? null) : wordsOf(cell) || null);
  const [a, b] = [key(first), key(second)];
  if (a === null || b === null) return (a === null) - (b === null);
  return sign * (isNumeric ? a - b : a.localeCompare(b, "en", { numeric: true }));
}
