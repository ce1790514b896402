// What marking and removing do to an item's spans.
import { editor, hasSpans } from "./data.js";
import { overlap, sameRange } from "./item.js";

const holds = (outer, inner) => outer[0] <= inner[0] && inner[1] <= outer[1];

export const inOrder = (spans) => spans.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);

/**
 * Add consecutive spans of one label, which replace those that they overlap. Where spans nest, they
 * replace only the one that is `relabelled`, or else the nearest of their type, whose ends they move.
 */
export function withSpans(value, spans, relabelled = null) {
  const [start, end, label] = [spans[0][0], spans.at(-1)[1], spans[0][2]];
  const range = [start, end];
  const isBeyondInner = (old) =>
    value.some((inner) => holds(old, inner) && !sameRange(old, inner) && holds(inner, range));
  const isMeant = (old) =>
    sameRange(old, range)
      ? old[2] === relabelled || old[2] === label
      : relabelled === null && old[2] === label && !isBeyondInner(old);
  const remains = (old) => {
    if (!overlap(old, range) || (editor.nested && !isMeant(old))) return [old];
    // A segmentation may have no gaps, so there the rest of a cut span stays.
    const rest = [
      [old[0], start, old[2]],
      [end, old[1], old[2]],
    ];
    return editor.covering ? rest.filter((span) => span[0] < span[1]) : [];
  };
  return inOrder([...value.flatMap(remains), ...spans]);
}

/**
 * Remove the span on exactly that range that has `label`. Failing that, remove those within the
 * range, or the innermost around it, or else all that touch it.
 */
export function withoutSpan(value, range, label) {
  const shortestFirst = value.toSorted((a, b) => a[1] - a[0] - (b[1] - b[0]));
  const meant = [
    value.filter((span) => sameRange(span, range) && span[2] === label),
    editor.nested ? value.filter((span) => holds(range, span)) : [],
    shortestFirst.filter((span) => holds(span, range)).slice(0, 1),
    value.filter((span) => overlap(span, range)),
  ].find((spans) => spans.length);
  return value.filter((span) => !meant?.includes(span));
}

/** An annotator's answer, but with the present spans wherever they did not look. */
export function withAnswer(value, { value: theirs, unseen }) {
  const skipped = new Set(unseen);
  const stays = (span) =>
    (!hasSpans || skipped.has(span[0])) && !theirs.some((each) => overlap(each, span));
  return inOrder([...value.filter(stays), ...theirs]);
}

/** For each stretch that anyone marked, its `[start, end, label, votes]`, the most votes first. */
export function tallied(answers) {
  const stretches = new Map();
  for (const { value, who } of answers) {
    for (const span of value) {
      const key = span.slice(0, 2).join();
      if (!stretches.has(key)) stretches.set(key, []);
      const known = stretches.get(key).find((each) => each[2] === span[2]);
      if (known) known[3] += who.length;
      else stretches.get(key).push([...span, who.length]);
    }
  }
  stretches.forEach((votes) => votes.sort((a, b) => b[3] - a[3]));
  return stretches;
}
