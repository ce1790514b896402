// The items, unpacked from the rows that items.py writes when they are first looked at.
import { data, editor, hasSpans, isSequence, labelAt, perQuestion, rowsOf } from "./data.js";

const MARK_FIELDS = 5;
const SPAN_FIELDS = 3;
const FLAG_PART = /^[\p{Regional_Indicator}\u{E0020}-\u{E007F}]/u;

/** Every item that the page holds, by id, the least certain first. */
export const heldItems = perQuestion(() => {
  const items = rowsOf(data).map((row, at) => new Item(row, at < data.queue.length));
  return new Map(items.map((item) => [item.id, item]));
});

/**
 * A span is `[start, end, label]`, in code points for character spans and otherwise in tokens.
 * A value is a whole answer: a list of spans for a sequence, and otherwise a list of labels.
 */
class Item {
  #pieces;
  #agreed;
  #given;
  #mentions;
  #ruled;
  #known = {};

  constructor(row, queued) {
    [this.id, this.text, this.#pieces, this.confidence, this.tenth, this.changed] = row;
    [this.#agreed = [], this.#given = [], this.belief = []] = row.slice(6);
    [this.#mentions = [], this.#ruled = []] = row.slice(9);
    this.queued = queued;
    this.tokenTexts = editor.in_characters ? null : this.#pieces;
  }

  get wording() {
    return this.text ?? this.tokenTexts?.join(" ") ?? "";
  }

  get consensusSpans() {
    const span = ([start, length, label]) => [...this.range(start, start + length), labelAt(label)];
    return (this.#known.spans ??= chunks(this.#agreed, SPAN_FIELDS).map(span));
  }

  get consensus() {
    return (this.#known.consensus ??= valueOf(this.consensusSpans));
  }

  /** The distinct answers. Their `marks` include misses, each beside the consensus's label. */
  get answers() {
    const mark = ([start, length, given, consensus, outcome]) => ({
      span: [...this.range(start, start + length), labelAt(given)],
      consensus: labelAt(consensus),
      outcome: data.outcomes[outcome],
    });
    const answer = ([who, fields, periods = [], unseen = []]) => {
      const marks = chunks(fields, MARK_FIELDS).map(mark);
      const spans = marks.map((each) => each.span).filter((span) => span[2] !== null);
      return {
        who: who.map((at) => data.names[at]),
        marks,
        value: valueOf(spans),
        periods,
        unseen,
      };
    };
    return (this.#known.answers ??= this.#given.map(answer));
  }

  /** Where the disputed phrases occur, as `{ phrase, range }`. */
  get mentions() {
    return chunks(this.#mentions, SPAN_FIELDS).map((fields) => this.#mention(fields));
  }

  /** Where a ruling would apply, with the `labels` that it would not change and the `replaced`. */
  get ruled() {
    const settled = (fields) => {
      return { ...this.#mention(fields), labels: fields[3].map(labelAt), replaced: fields[4] };
    };
    return (this.#known.ruled ??= this.#ruled.map(settled));
  }

  /** How many annotators answered, each counted once however often they did. */
  get annotators() {
    return new Set(this.#given.flatMap(([who]) => who)).size;
  }

  /** Whether two annotators both answered some part of it. */
  isSharedBy(one, other) {
    const sites = hasSpans ? this.tokenTexts?.length : 0;
    const seenIn = ({ marks, unseen }) => {
      if (editor.labelled === "token") return marks.map(({ span }) => span[0]);
      const skipped = new Set(unseen);
      return [...Array(sites || 1).keys()].filter((at) => !skipped.has(at));
    };
    const seenBy = (name) => this.answers.filter(({ who }) => who.includes(name)).flatMap(seenIn);
    const first = new Set(seenBy(one));
    return seenBy(other).some((at) => first.has(at));
  }

  /** As `{ text, start, end, gap }`. A flag emoji, which may have been cut in two, is one. */
  get tokens() {
    if (this.tokenTexts)
      return this.tokenTexts.map((text, at) => ({ text, start: at, end: at + 1, gap: " " }));
    const characters = [...this.text];
    const slice = (start, end) => characters.slice(start, end).join("");
    const graphemes = (text) => [...new Intl.Segmenter().segment(text)].length;
    const tokens = [];
    chunks(this.#edges, 2).forEach(([start, end], at) => {
      const [last, text] = [tokens.at(-1), slice(start, end)];
      const gap = slice(end, this.#edges[2 * at + 2] ?? end + 1);
      const joins = last?.gap === "" && FLAG_PART.test(text) && graphemes(last.text + text) === 1;
      if (joins) Object.assign(last, { text: last.text + text, end, gap });
      else tokens.push({ text, start, end, gap });
    });
    return tokens;
  }

  /** A range of tokens in the units of spans. */
  range(start, end) {
    if (!editor.in_characters) return [start, end];
    return [this.#edges[2 * start], this.#edges[2 * end - 1]];
  }

  /** The text of a range in the units of spans. */
  slice(start, end) {
    if (this.tokenTexts) return this.tokenTexts.slice(start, end).join(" ");
    return [...this.text].slice(start, end).join("");
  }

  #mention([phrase, start, length]) {
    return { phrase, range: this.range(start, start + length) };
  }

  /** Each token's start and end in turn. */
  get #edges() {
    let end = 0;
    const edges = (step, at) => {
      if (step <= 0) return [];
      const start = end + (this.#pieces[at - 1] <= 0 ? -this.#pieces[at - 1] : 1);
      return [start, (end = start + step)];
    };
    return (this.#known.edges ??= this.#pieces.flatMap(edges));
  }
}

export const valueOf = (spans) => (isSequence ? spans : spans.map((span) => span[2]));

function chunks(values, size) {
  const chunk = (_, at) => values.slice(at * size, (at + 1) * size);
  return Array.from({ length: values.length / size }, chunk);
}

export const overlap = (first, second) => first[0] < second[1] && second[0] < first[1];
export const sameRange = (first, second) => first[0] === second[0] && first[1] === second[1];
