// Rulings on phrases. Which mentions one settles, and what it replaces there, comes with each item
// from the code that `aggregate` itself runs.
import { data, editor, hasSpans, isSequence } from "./data.js";
import { recordOn } from "./decisions.js";
import { overlap, valueOf } from "./item.js";
import { subjectOf } from "./records.js";
import { inOrder } from "./span_edits.js";

export const phraseSubject = (phrase) => subjectOf({ phrase, question: data.question });

/** The label that stands on the disputed phrase with that index, if any. */
export const rulingOn = (phrase) => recordOn(phraseSubject(data.phrases[phrase]))?.label ?? null;

/** A ruling's label as an answer has it, where null is no span. */
export const asAnswered = (label) => (hasSpans && label === editor.outside ? null : label);

/** Whether the ruling on its phrase differs from what the consensus has at a mention. */
export function isChanged({ phrase, labels }) {
  return rulingOn(phrase) !== null && !labels.includes(asAnswered(rulingOn(phrase)));
}

/** The consensus as the standing rulings leave it. Where two meet, the longer phrase holds. */
export function ruledConsensus(item) {
  const mayOverlap = editor.nested || (editor.is_set && !isSequence);
  const settled = [];
  for (const mention of item.ruled.filter(({ phrase }) => rulingOn(phrase) !== null))
    if (mayOverlap || !settled.some(({ range }) => overlap(range, mention.range)))
      settled.push(mention);
  const changed = settled.filter(isChanged);
  if (!changed.length) return item.consensus;
  const gone = new Set(changed.flatMap(({ replaced }) => replaced));
  const added = changed.map(({ range, phrase }) => [...range, asAnswered(rulingOn(phrase))]);
  const kept = item.consensusSpans.filter((_, at) => !gone.has(at));
  const value = valueOf(inOrder([...kept, ...added.filter((span) => span[2] !== null)]));
  return isSequence ? value : [...new Set(value)].sort();
}
