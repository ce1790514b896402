// The button that takes one of an item's answers.
import { isScale } from "./data.js";
import { decidingButton, el } from "./dom.js";

export const NUMBERED_ANSWERS = 9;

/** Its key, anything to show of the answer, and who gave it, with those who were sought first. */
export function answerButton({ who }, index, { take, sought, shown, named = String }) {
  const ranked = [...new Set(who)].sort((a, b) => sought.has(b) - sought.has(a));
  const name = (each, at) => [
    at > 0 && ", ",
    el(sought.has(each) ? "mark" : "bdi", {}, named(each)),
  ];
  const parts = [
    index < NUMBERED_ANSWERS && !isScale && el("kbd", {}, index + 1),
    shown,
    who.length > 1 && el("b", {}, `${who.length}×`),
    el("span.who", {}, ranked.map(name)),
  ];
  return decidingButton(parts, take, { class: "option", title: who.join(", ") });
}
