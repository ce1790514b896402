// Values as the records of crowdtk's JSONL, and back.
import { data, editor, hasSpans, isSequence, project } from "./data.js";

export const WITHDRAWN = "withdrawn";

/** What a record is about: an item or a phrase, of one question. */
export function subjectOf({ question, item, phrase }) {
  const about = phrase === undefined ? { item: String(item) } : { phrase };
  return { ...about, question: question ?? undefined };
}

export function answerRecord(item, value) {
  const subject = subjectOf({ item: item.id, question: data.question });
  const text = item.text ?? undefined;
  if (editor.in_characters) return { ...subject, text, spans: value };
  if (isSequence)
    return { ...subject, tokens: item.tokenTexts, labels: spelled(value, item.tokenTexts.length) };
  return { ...subject, text, label: editor.is_set ? value : value[0] };
}

export function valueIn(record) {
  if (editor.in_characters) return record.spans.map(asTriple);
  return isSequence ? parsed(record.labels) : [record.label].flat().map(String);
}

/** An audit needs a tag on every token. */
export const isFinished = (record) =>
  Boolean(record) && !(project.blind && record.labels?.includes(null));

export function asTriple(span) {
  return Array.isArray(span) ? span.slice(0, 3) : [span?.start, span?.end, span?.label];
}

/** Whether a slider takes that text, which must be a plain decimal number on its scale. */
export function isOnSlider(text, { is_slider: isSlider, scale }) {
  const isPlain = /^[-+]?(\d+\.?\d*|\.\d+)$/.test(text);
  return isSlider && isPlain && Number(text) >= scale[0] && Number(text) <= scale.at(-1);
}

/** Spans of tokens as tags, in the input's own scheme. */
function spelled(spans, length) {
  const tags = Array(length).fill(hasSpans ? editor.outside : null);
  spans.forEach(([start, end, label], index) => {
    if (!hasSpans) {
      tags[start] = label;
      return;
    }
    const parts = editor.spelling[data.labels.indexOf(label)];
    tags.fill(parts.middle, start, end);
    tags[end - 1] = parts.last;
    tags[start] = end - start > 1 ? parts.first : parts.only;
    // IOB1 has a tag for a span that touches the last one of its type.
    const [, lastEnd, lastLabel] = spans[index - 1] ?? [];
    const touches = lastEnd === start && lastLabel === label;
    if (touches && parts.touching !== parts.only) tags[start] = parts.touching;
  });
  return tags;
}

/** The inverse of `spelled`. */
function parsed(tags) {
  if (!hasSpans) return tags.flatMap((tag, at) => (tag === null ? [] : [[at, at + 1, tag]]));
  const spans = [];
  let open = null;
  tags.forEach((tag, at) => {
    const type = editor.spelling.findIndex((parts) =>
      [parts.first, parts.middle, parts.last, parts.only, parts.touching].includes(tag),
    );
    const parts = editor.spelling[type];
    if (parts && parts === open && [parts.middle, parts.last].includes(tag)) spans.at(-1)[1] += 1;
    else if (parts) spans.push([at, at + 1, data.labels[type]]);
    open = parts;
  });
  return spans;
}
