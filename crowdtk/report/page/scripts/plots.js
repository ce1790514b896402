// Bars and plots, each with its numbers written out.
import { el, largest, position, scroller } from "./dom.js";
import { linked } from "./text.js";

const CURVE = { width: 480, height: 260, left: 48, right: 20, top: 12, bottom: 44 };
const DOTS = { letter: 7.5, axis: 420, written: 200, row: 26, bottom: 42, longest: 32 };
const TICKS = 5; // at least, along an axis

/** A level bar that fills `width` of its track. */
export function bar(width, text, colour = "var(--heat)") {
  const block = el("i", { style: { width, "--colour": colour } });
  return el("div.gauge", {}, el("span.value", {}, text), el("div.bar", {}, block));
}

/** An amount from 0 to 1 as a dot on its interval. */
export function gauge({ text, value, interval: [low, high], range, link }) {
  const scale = el(
    "div.scale",
    {},
    el("i", { style: { left: position(low), right: position(1 - high) } }),
    el("b", { style: { left: position(value) } }),
  );
  const written = el("span.value", {}, linked(text, link));
  return el("div.gauge", {}, written, scale, el("small", {}, range));
}

export function histogram({ caption, bars }) {
  const most = largest(bars.map(([, amount]) => amount.value)) || 1;
  const column = ([name, { text, value, link }]) => {
    const block = [
      el("small", {}, value ? text : ""),
      el("i", { style: { "--size": value / most } }),
    ];
    return el("div", {}, linked(block, link), el("span", {}, name));
  };
  return el("figure", {}, el("div.columns", {}, bars.map(column)), el("figcaption", {}, caption));
}

export function intervalPlot({ axis: title, rows: all, reference }) {
  const rows = all.filter(([, { value }]) => value !== null);
  if (!rows.length) return null;
  const shortened = (name) =>
    name.length > DOTS.longest ? `…${name.slice(1 - DOTS.longest)}` : name;
  const left = DOTS.letter * largest(rows.map(([name]) => shortened(name).length)) + 24;
  const [right, bottom] = [left + DOTS.axis, DOTS.row * rows.length];
  const across = axisOver(
    rows.map(([, amount]) => amount),
    [left, right],
    reference,
  );
  const upright = (kind, x) => el(kind, { x1: x, x2: x, y1: 0, y2: bottom });
  const row = ([name, { value, interval = [value, value], text, range }], at) => {
    const [y, [x1, x2]] = [DOTS.row * (at + 0.5), interval.map(across.at)];
    return [
      el("text.strong", { x: left - 14, y: y + 4, "text-anchor": "end" }, shortened(name)),
      el("line.reach", { x1, x2, y1: y, y2: y }),
      el("circle", { cx: across.at(value), cy: y, r: 4 }),
      el("text", { x: right + 16, y: y + 4 }, text, range && ` (${range})`),
    ];
  };
  const size = { width: right + DOTS.written, height: bottom + DOTS.bottom };
  return scroller(
    el(
      "svg.plot",
      { ...size, role: "img", "aria-label": title },
      across.ticks.map(([x, text]) => [upright("line", x), centred(x, bottom + 16, text)]),
      reference !== null && upright("line.reference", across.at(reference)),
      centred((left + right) / 2, bottom + 36, title),
      rows.map(row),
    ),
  );
}

export function curvePlot({ across, up: title, points }) {
  const { width, height, left, right, top, bottom } = CURVE;
  const x = (share) => left + share * (width - left - right);
  const up = axisOver(
    points.map(([, amount]) => amount),
    [height - bottom, top],
  );
  const along = (pick) => points.map(([share, amount]) => `${x(share)},${up.at(pick(amount))}`);
  const [lower, upper] = [0, 1].map((side) => along(({ interval }) => interval[side]));
  const gridLine = ([y, text]) => [
    el("line", { x1: x(0), x2: x(1), y1: y, y2: y }),
    el("text", { x: left - 6, y: y + 4, "text-anchor": "end" }, text),
  ];
  return el(
    "svg.plot.curve",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${title} against: ${across}` },
    up.ticks.map(gridLine),
    [0, 25, 50, 75, 100].map((tick) => centred(x(tick / 100), height - bottom + 18, `${tick}%`)),
    centred(x(0.5), height - bottom + 38, across),
    el("path.band", { d: `M${[...lower, ...upper.reverse()].join("L")}Z` }),
    el("path.trace", { d: `M${along(({ value }) => value).join("L")}` }),
    points.map(([share, { value }]) => el("circle", { cx: x(share), cy: up.at(value), r: 3.5 })),
  );
}

function centred(x, y, text) {
  return el("text", { x, y, "text-anchor": "middle" }, text);
}

/** Maps the amounts and their intervals onto those pixels, between round ticks. */
function axisOver(amounts, [first, last], reference = null) {
  const values = amounts.flatMap(({ value, interval = [] }) => [value, ...interval]);
  values.push(reference ?? values[0]);
  const [least, most] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
  const rough = (most - least || 0.1) / TICKS;
  const magnitude = 10 ** Math.floor(Math.log10(rough));
  const step = magnitude * [1, 2, 5, 10].find((each) => each * magnitude >= rough);
  const high = Math.ceil(most / step - 1e-9);
  const low = Math.min(Math.floor(least / step + 1e-9), high - 1);
  const at = (value) => first + ((value / step - low) / (high - low)) * (last - first);
  const unit = amounts.find((each) => each.unit)?.unit;
  const [scale, sign] = { share: [100, "%"], points: [100, ""] }[unit] ?? [1, ""];
  const tick = (_, index) => {
    const value = (low + index) * step;
    return [at(value), Number((scale * value).toPrecision(6)) + sign];
  };
  return { at, ticks: Array.from({ length: high - low + 1 }, tick) };
}
