// The table of disputed phrases, with the reviewer's rulings on them.
import { data, editor, hasSpans, isSequence, labels } from "./data.js";
import { decisionBar } from "./decision_bar.js";
import { decide, decisionEvents, standingRecords, withdraw } from "./decisions.js";
import { button, card, counted, el, fill, number, points } from "./dom.js";
import { heldItems } from "./item.js";
import { splitAtWords } from "./marked_text.js";
import { chip, labelName } from "./names.js";
import { drawSections } from "./parts.js";
import { asAnswered, isChanged, phraseSubject, rulingOn } from "./rulings.js";
import { reviewLink } from "./search.js";
import { historyControls } from "./stepping.js";
import { table } from "./table.js";
import { drawText } from "./text.js";

const QUOTED_MENTIONS = 12;
const CONTEXT = { tokens: 6, characters: 40 };

export function phrasesView([section, ...others], signal) {
  if (!data.reach?.length) return drawSections([section, ...others]);
  const [bar, body] = [decisionBar(signal), el("div")];
  const draw = () => {
    const hadFocus = body.contains(document.activeElement);
    fill(body, rulingTable(section.parts[0]), otherRulings());
    if (hadFocus) body.querySelector("select")?.focus({ preventScroll: true });
  };
  const steps = historyControls(signal, ({ phrase }) => phrase !== undefined);
  const about = [drawText(section.about), " Select a row to rule on all its mentions at once."];
  draw();
  decisionEvents.addEventListener("change", draw, { signal });
  return [
    el("div.controls", {}, el("div.filters", {}, steps), bar.controls),
    card(section.title, about, body),
    drawSections(others),
    bar.advice,
  ];
}

const rulingChip = (label) => chip(asAnswered(label));

function rulingTable({ columns, rows, ...rest }) {
  const withRuling = ({ cells }, phrase) => {
    const ruling = rulingOn(phrase);
    const cell =
      ruling === null ? [el("span.action", {}, "Rule…")] : ["always ", rulingChip(ruling)];
    return { cells: [...cells, cell], phrase };
  };
  const ruled = { ...rest, columns: [...columns, { title: "Ruling" }], rows: rows.map(withRuling) };
  return table(ruled, ({ phrase }) => [rulingMenu(phrase), effects(phrase), mentionList(phrase)]);
}

function rulingMenu(phrase) {
  const [text, ruling] = [data.phrases[phrase], rulingOn(phrase)];
  const named = labels.filter(Boolean); // A phrase label cannot give a span that has no type.
  const choices = hasSpans && !editor.covering ? [...named, editor.outside] : named;
  const name = (label, at) => (at < named.length ? labelName(label) : "no span");
  const option = (label, at) => el("option", { selected: label === ruling }, name(label, at));
  const onchange = ({ target: { selectedIndex } }) => {
    if (selectedIndex) decide({ ...phraseSubject(text), label: choices[selectedIndex - 1] });
    else withdraw(phraseSubject(text));
  };
  const options = [el("option", {}, "(no ruling)"), choices.map(option)];
  const claim = [!isSequence && "A text with ", el("q", {}, text), " is always "];
  return el("label.ruling", {}, claim, el("select", { name: "ruling", onchange }, options));
}

function effects(phrase) {
  const [{ mentions, having }, ruling] = [data.reach[phrase], rulingOn(phrase)];
  const changes = mentions - (having[data.labels.indexOf(asAnswered(ruling))] ?? 0);
  const all = counted(mentions, isSequence ? "mention" : "item");
  return el(
    "p",
    {},
    ["A ruling settles ", reviewLink(all, { ruling: phrase }, mentions)],
    ruling !== null && [
      ", and changes ",
      reviewLink(number(changes), { changes: phrase }, changes),
    ],
    ". ",
    hasSpans && "A mention that is only part of a longer span is left alone. ",
    !isSequence && "Only the method auto heeds it. ",
    isSequence && data.is_all_answered
      ? "Nothing else changes. "
      : "The model also learns from it, so other items may change a little. ",
    "Your decision on a whole item outranks it.",
  );
}

/** The first of the mentions that the page holds, beginning with those that change. */
function mentionList(phrase) {
  const places = [...heldItems().values()].flatMap((item) =>
    item.ruled.filter((each) => each.phrase === phrase).map((mention) => ({ item, mention })),
  );
  places.sort((a, b) => isChanged(b.mention) - isChanged(a.mention));
  return points(...places.slice(0, QUOTED_MENTIONS).map(mentionLine));
}

function mentionLine({ item, mention }) {
  const { phrase, range, labels: present, replaced } = mention;
  const [before, words, after] = isSequence ? around(item, range) : aroundWord(item, phrase);
  const space = item.tokenTexts && " ";
  const now = present.length ? present : replaced.map((at) => item.consensusSpans[at][2]);
  const becomes = isChanged(mention) && ["→", rulingChip(rulingOn(phrase))];
  return el(
    "div.mention",
    {},
    el(
      "span.chips",
      {},
      now.map((label) => chip(label)),
      becomes,
    ),
    el("bdi", {}, before, space, el("mark", {}, words), space, after),
    el("small", {}, reviewLink(item.id, { ruling: phrase, item: item.id })),
  );
}

function around(item, [start, end]) {
  const reach = item.tokenTexts ? CONTEXT.tokens : CONTEXT.characters;
  const edges = [Math.max(start - reach, 0), start, end, end + reach];
  return [0, 1, 2].map((at) => item.slice(edges[at], edges[at + 1]));
}

function aroundWord(item, phrase) {
  const [before, word = "", ...after] = splitAtWords(item.wording, data.phrases[phrase]);
  const cut = (text, ...edges) => [...text].slice(...edges).join("");
  return [cut(before, -CONTEXT.characters), word, cut(after.join(""), 0, CONTEXT.characters)];
}

/** Rulings from earlier rounds, whose phrases are not among the most disputed any more. */
function otherRulings() {
  const isOther = ({ phrase, question = null }) =>
    phrase !== undefined && question === data.question && !data.phrases.includes(phrase);
  const line = (record) => [
    [el("q", {}, record.phrase), " is always ", rulingChip(record.label), " "],
    button("Withdraw", () => withdraw(record)),
  ];
  const others = standingRecords().filter(isOther);
  return others.length > 0 && [el("h3", {}, "Other rulings"), points(...others.map(line))];
}
