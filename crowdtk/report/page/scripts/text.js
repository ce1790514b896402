// The sentences and cells of plain.py. Their amounts come written, so the page rounds nothing.
import { viewLink } from "./address.js";
import { data, questionNamed } from "./data.js";
import { el } from "./dom.js";
import { namedChip } from "./names.js";

const STYLES = {
  plain: (text) => text,
  name: (text) => el("bdi.name", {}, text),
  label: namedChip,
  quote: (text) => el("q", {}, text),
  code: (text) => el("code", {}, text),
  warning: (text) => el("strong.warning", {}, "⚠ ", capitalised(text)),
  remark: (text) => el("span.badge", {}, text),
  flag: (text) => el("span.badge.flag", {}, text),
};

/** Pieces are strings, words with a style, amounts, or elements that are drawn already. */
export const drawText = (pieces) => pieces.map(drawPiece);

export const wordsOf = (pieces) => pieces.map((each) => each.text ?? each).join("");
export const amountIn = (pieces) => pieces.find((each) => each.value !== undefined);
export const warning = STYLES.warning;

/** A link into the review is left out where the page holds no items. */
export function linked(content, address) {
  if (!address) return content;
  const [view, query] = address.split("?");
  const values = Object.fromEntries(new URLSearchParams(query));
  const { queue } = "question" in values ? questionNamed(values.question) : data;
  return view === "review" && !queue.length ? content : viewLink(content, view, values);
}

function drawPiece(piece) {
  if (piece.text === undefined) return piece;
  const { text, style = "plain", link, range } = piece;
  return [linked(STYLES[style](text), link), range && el("small", {}, ` (${range})`)];
}

function capitalised(text) {
  return text[0].toUpperCase() + text.slice(1);
}
