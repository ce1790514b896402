// Which items a view of the review section shows, and what in them it was looking for.
//
// A hit is `{ range, who }`, where either may be missing. A link's count is a number of hits.
import { viewLink } from "./address.js";
import { data, isSequence, labelAt } from "./data.js";
import { decisionOn } from "./decisions.js";
import { counted, el, number } from "./dom.js";
import { heldItems } from "./item.js";
import { chip, fullName } from "./names.js";
import { isFinished } from "./records.js";
import { isChanged } from "./rulings.js";

const TENTHS = 10;

export const STATES = {
  Undecided: (item) => !isFinished(decisionOn(item)?.record),
  Decided: (item) => isFinished(decisionOn(item)?.record),
  "Changed from the vote": (item) => item.changed,
};

/** Filters that only a link sets, with the words for each. Labels and phrases are indices. */
const LINKED = {
  phrase: (at) => ["mentions of ", el("q", {}, data.phrases?.[at])],
  ruling: (at) => ["settled by a ruling on ", el("q", {}, data.phrases?.[at])],
  changes: (at) => ["changed by the ruling on ", el("q", {}, data.phrases?.[at])],
  consensus: (at) => ["the consensus has ", chip(labelAt(at))],
  given: (at) => ["answered ", chip(labelAt(at))],
  error: (name) => data.errors?.[name]?.toLowerCase() ?? "differs from the consensus",
  with: (name) => ["also answered by ", fullName(name)],
  period: (at) => `in ${data.periods?.[at]}`,
  tenths: (range) => {
    const [low, high] = bounds(range);
    return `confidence from ${10 * low}% to ${high < TENTHS - 1 ? "below " : ""}${10 * high + 10}%`;
  },
  answers: (range) => `${[...new Set(bounds(range))].join(" to ")} annotators`,
  id: (id) => ["item ", fullName(id)],
};
const FILTERS = [...Object.keys(LINKED), "label", "annotator", "state", "text"];

/** A link to the items behind `count` hits. */
export function reviewLink(text, filters, count) {
  if (count === 0 || !data.queue.length) return text;
  return viewLink(text, "review", { ...filters, count });
}

/** The items that pass the filters, each with its hits. With no filter, they are the queue. */
export function search(query) {
  const filters = Object.fromEntries([...query].filter(([name]) => FILTERS.includes(name)));
  // A quoted mistake whose item is missing leads to the other mistakes of its kind.
  if (heldItems().has(query.get("example")))
    Object.assign(filters, { id: query.get("example"), token: query.get("token") });
  const [hitsIn, passes] = [hitFinder(filters), itemTest(filters)];
  const found = new Map();
  for (const item of heldItems().values()) {
    const hits = passes(item) ? hitsIn(item) : [];
    if (hits.length) found.set(item, hits);
  }
  return { filters, found, isQueue: !Object.keys(filters).length };
}

/** What the search found, and what the page lacks of the `expected` hits. */
export function describe({ filters, found }, expected) {
  const hits = [...found.values()].reduce((sum, each) => sum + each.length, 0);
  const [noun, held] = [hitNoun(filters), heldItems().size];
  const conditions = Object.keys(LINKED).filter((name) => name in filters);
  const lacking =
    expected > hits
      ? `The page has room for ${number(hits)} of the ${number(expected)}.`
      : `The page holds ${number(held)} of the ${counted(data.items, "item")}.`;
  const isShort = expected === null ? held < data.items : expected > hits;
  return [
    el("b", {}, noun && `${counted(hits, noun)} in `, counted(found.size, "item")),
    conditions.map((name) => el("span.condition", {}, LINKED[name](filters[name]))),
    isShort && el("span.muted", {}, lacking),
  ];
}

const bounds = (range) => [0, -1].map((at) => Number(range.split("-").at(at)));
const within = (value, range) => value >= bounds(range)[0] && value <= bounds(range)[1];
const plain = (text) => text.toLowerCase().replace(/\s+/g, " ");
const phraseIn = ({ phrase, ruling, changes }) => Number(phrase ?? ruling ?? changes);
const annotatorsOf = (item) => item.answers.flatMap((answer) => answer.who);

function itemTest(filters) {
  const tests = {
    id: (item, id) => item.id === id,
    state: (item, state) => Object.hasOwn(STATES, state) && STATES[state](item),
    text: (item, text) => plain(`${item.id} ${item.wording}`).includes(plain(text)),
    tenths: (item, range) => within(item.tenth, range),
    answers: (item, range) => within(item.annotators, range),
    annotator: (item, name) => annotatorsOf(item).includes(name),
    with: (item, name) => item.isSharedBy(filters.annotator, name),
    label: (item, label) => labelled(item, label).length,
  };
  const asked = Object.keys(tests).filter((name) => name in filters);
  if (!Object.keys(filters).length) return (item) => item.queued;
  return (item) => asked.every((name) => tests[name](item, filters[name]));
}

function labelled(item, label) {
  const given = item.answers.flatMap((answer) => answer.marks.map((mark) => mark.span));
  return [...item.consensusSpans, ...given].filter((span) => span[2] === label);
}

/** What the filters count: mentions, annotators' marks, the consensus's, answers, or items. */
function hitKind(filters) {
  const has = (...names) => names.some((name) => name in filters);
  if (has("phrase", "ruling", "changes")) return "mention";
  if (has("given", "error") || (has("consensus") && has("annotator"))) return "mark";
  if (has("consensus")) return "consensus";
  return has("period", "annotator") && !has("with") ? "answer" : "item";
}

function hitNoun(filters) {
  const [mention, consensus] = [isSequence && "mention", data.noun !== "answer" && data.noun];
  return { mention, mark: data.noun, consensus, answer: "answer" }[hitKind(filters)];
}

function hitFinder(filters) {
  const { annotator, period, error, token } = filters;
  const is = (name, label) => !(name in filters) || labelAt(filters[name]) === label;
  const rangeOf = (span) => (isSequence ? span.slice(0, 2) : undefined);
  const authors = ({ who, periods }) =>
    who.filter(
      (name, at) =>
        (annotator ?? name) === name && (period ?? "") === `${period ? periods[at] : ""}`,
    );
  const isSought = ({ span, consensus, outcome }) =>
    is("given", span[2]) &&
    is("consensus", consensus) &&
    (!error || (error === "any" ? outcome !== "exact" : outcome === error));
  const startsAtToken = (item, { span }) =>
    token === undefined || span[0] === item.range(Number(token), Number(token) + 1)[0];
  const mentionsIn = (item) =>
    ("phrase" in filters ? item.mentions : item.ruled)
      .filter((each) => each.phrase === phraseIn(filters))
      .filter((each) => !("changes" in filters) || isChanged(each));
  return {
    mention: (item) => mentionsIn(item).map(({ range }) => ({ range: rangeOf(range) })),
    mark: (item) =>
      item.answers.flatMap((answer) =>
        answer.marks
          .filter((mark) => isSought(mark) && startsAtToken(item, mark))
          .flatMap(({ span }) => authors(answer).map((who) => ({ range: rangeOf(span), who }))),
      ),
    consensus: (item) =>
      item.consensusSpans
        .filter((span) => is("consensus", span[2]))
        .map((span) => ({ range: rangeOf(span) })),
    answer: (item) => item.answers.flatMap(authors).map((who) => ({ who })),
    item: () => [{ who: annotator }],
  }[hitKind(filters)];
}

/** What to light up in an item: the ranges and annotators of its hits, and any words sought. */
export function highlights({ filters, found }, item) {
  const hits = found.get(item);
  const ranges = hits.flatMap(({ range }) => (range ? [range] : []));
  if (isSequence && !ranges.length && "label" in filters)
    ranges.push(...labelled(item, filters.label));
  return {
    ranges: ranges.sort((a, b) => a[0] - b[0] || a[1] - b[1]),
    annotators: new Set([...hits.map((hit) => hit.who), filters.with]),
    label: filters.label ?? data.labels[filters.consensus],
    words: data.phrases?.[phraseIn(filters)] ?? filters.text,
  };
}
