// Which decisions from elsewhere, in a file or in the browser's storage, are about this page's items.
import { project, questionNamed, rowsOf } from "./data.js";
import { splitAtWords } from "./marked_text.js";
import { asTriple, isOnSlider, WITHDRAWN } from "./records.js";

const [FITS, UNSURE, FOREIGN] = ["fits", "unsure", "foreign"];

const rowsById = new Map();

/**
 * The lines that fit the page's items, texts and labels. Nothing can prove that of a ruling, or of
 * an item that the page does not hold, so those come along unless most of the others are foreign.
 */
export function sifted(lines) {
  const verdicts = lines.map(verdictOn);
  const count = (verdict) => verdicts.filter((each) => each === verdict).length;
  const taken = count(FOREIGN) > count(FITS) ? [FITS] : [FITS, UNSURE];
  return lines.filter((_, at) => taken.includes(verdicts[at]));
}

function verdictOn(record) {
  const asked = questionNamed(record?.question);
  if (!asked?.editor || (record?.item ?? record?.phrase ?? null) === null) return FOREIGN;
  const [rows, isWithdrawal] = [heldRows(asked), record.status === WITHDRAWN];
  // A sample's page takes answers to the sample alone.
  const mayLack = rows.size < asked.items && !project.blind;
  if (record.phrase !== undefined) {
    const isRuling = typeof record.phrase === "string" && (isWithdrawal || isRuled(record, asked));
    return isRuling && occurs(record.phrase, asked) ? UNSURE : FOREIGN;
  }
  const row = rows.get(String(record.item));
  if (!isWithdrawal && !(hasKnownLabels(record, asked) && (!row || hasSameText(record, row))))
    return FOREIGN;
  if (row) return isWithdrawal ? UNSURE : FITS;
  return mayLack ? UNSURE : FOREIGN;
}

function heldRows(asked) {
  if (!rowsById.has(asked)) rowsById.set(asked, new Map(rowsOf(asked).map((row) => [row[0], row])));
  return rowsById.get(asked);
}

function isRuled({ label }, { labels, editor }) {
  if (editor.scale.length || project.blind) return false;
  return labels.includes(label) || (editor.labelled === "span" && label === editor.outside);
}

function occurs(phrase, asked) {
  const isIn = ([, text, pieces]) =>
    splitAtWords(text ?? pieces?.join(" ") ?? "", phrase).length > 1;
  return asked.phrases.includes(phrase) || rowsOf(asked).some(isIn);
}

function hasKnownLabels(record, { labels, editor }) {
  const isKnown = (label) => labels.includes(String(label)) || isOnSlider(String(label), editor);
  if (editor.in_characters) {
    const isSpan = ([start, end, label]) =>
      Number.isInteger(start) &&
      Number.isInteger(end) &&
      start >= 0 &&
      start < end &&
      isKnown(label);
    return Array.isArray(record.spans) && record.spans.map(asTriple).every(isSpan);
  }
  if (editor.labelled === "item")
    return (editor.is_set ? [record.label].flat() : [record.label]).every(isKnown);
  const tags = editor.is_set ? [editor.outside, ...editor.spelling.flatMap(Object.values)] : labels;
  const isTag = (tag) => tag === null || tags.includes(tag);
  return Array.isArray(record.labels) && record.labels.every(isTag);
}

function hasSameText({ text, tokens = [], labels, spans }, [, own, pieces]) {
  if (labels) {
    const isSame = Array.isArray(tokens) && tokens.every((token, at) => token === pieces?.[at]);
    return isSame && labels.length === pieces?.length;
  }
  const isInside = (span) => asTriple(span)[1] <= [...own].length;
  return own === null || ((text ?? own) === own && (spans ?? []).every(isInside));
}
