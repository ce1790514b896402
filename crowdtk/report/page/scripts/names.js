// How labels and annotators are shown.
import { data, isScale, labels, perQuestion } from "./data.js";
import { el } from "./dom.js";

const COLOURS = 8; // --label-0 to --label-7 in theme.css
const SHORT_NAME = 14; // characters

const labelRanks = perQuestion(() => new Map(labels.map((label, rank) => [label, rank])));

export function labelName(label) {
  return label === null ? "nothing" : label || "span";
}

export function labelColour(label) {
  const rank = labelRanks().get(label);
  if (rank === undefined) return "var(--faint)";
  if (!isScale) return `var(--label-${rank % COLOURS})`;
  const height = (100 * rank) / Math.max(labels.length - 1, 1);
  return `color-mix(in oklab, var(--label-0) ${height}%, var(--label-1))`;
}

/** A label with its colour. Colour never stands alone. */
export function chip(label, ...more) {
  const style = { "--colour": labelColour(label) };
  return el("span.chip", { style }, el("bdi", {}, labelName(label)), more);
}

/** The chip of a label that is known by the name that it is shown under. */
export const namedChip = (name) => chip(name === labelName("") && labelRanks().has("") ? "" : name);

/** An annotator's whole name, which wraps where it must. */
export const fullName = (name) => el("bdi.name", {}, name);

/** For a narrow place: a long name without the beginning that it shares with another. */
export const shortName = (name) => shortNames().get(name) ?? name;

const shortNames = perQuestion(() => {
  const sorted = [...new Set([...(data.names ?? []), ...labels])].sort();
  const shortened = (name, at) => {
    const shared = Math.max(...[-1, 1].map((step) => commonLength(name, sorted[at + step] ?? "")));
    if (shared < SHORT_NAME / 2 || name.length <= SHORT_NAME) return name;
    const word = name.slice(0, shared).search(/[\p{L}\p{M}\p{N}]{0,9}$/u);
    return word ? `…${name.slice(word)}` : name;
  };
  return new Map(sorted.map((name, at) => [name, shortened(name, at)]));
});

function commonLength(first, second) {
  let length = 0;
  while (length < first.length && first[length] === second[length]) length += 1;
  return length;
}
