// Showing and correcting an item's tags or spans.
import { answerButton, NUMBERED_ANSWERS } from "./answer_button.js";
import { editor, hasSpans, project } from "./data.js";
import { button, counted, el, fill, total } from "./dom.js";
import { sameRange } from "./item.js";
import { Lanes, tokenRange } from "./lanes.js";
import { chip, shortName } from "./names.js";
import { inOrder, tallied, withAnswer, withoutSpan, withSpans } from "./span_edits.js";

const TALLY_LANES = ["Most votes", "Second", "Third"];

export class SequenceEditor {
  #text = el("div.sequence", {
    onpointerdown: (event) => this.#press(event),
    onpointermove: (event) => this.#drag(event),
  });
  #more = el("div");
  root = el("div", {}, this.#text, this.#more);
  /** The votes for the selection, which the toolbar keeps in view. */
  status = el("p.tally");
  keys = new Map([
    ["arrowleft", (event) => this.#move(-1, event.shiftKey)],
    ["arrowright", (event) => this.#move(1, event.shiftKey)],
    ["arrowup", () => this.#visit(-1)],
    ["arrowdown", () => this.#visit(1)],
  ]);
  #lanes = null;
  #width = 0;
  #anchor = 0; // The selection runs from this token to the cursor's.
  #cursor = 0;
  #chosenLabel = null; // of the span that was clicked, where several lie on the same words
  #isDragging = false;
  #allLanes = false;

  constructor(item, review, sought) {
    this.item = item;
    this.review = review;
    this.sought = sought;
    this.tokens = item.tokens;
    this.votes = tallied(item.answers);
    const voters = hasSpans ? total(item.answers.map(({ who }) => who.length)) : 0;
    const isDisputed = (votes) => votes.length > 1 || votes[0][3] < voters;
    const disputes = [...this.votes.values()].filter(isDisputed).map((votes) => votes[0]);
    const inTokens = (spans) => inOrder(spans.map((span) => tokenRange(this.tokens, span)));
    this.found = inTokens(sought.ranges);
    this.stops = inOrder([...this.found, ...inTokens(disputes)]);
    [this.#anchor, this.#cursor] = this.found[0] ?? this.stops[0] ?? [0, 0];
    if (hasSpans && !editor.covering) this.clear = () => this.#clear();
  }

  pick(answer) {
    this.review.decide(withAnswer(this.review.value(), answer));
  }

  apply(label) {
    const selected = this.#selected();
    if (!selected.length) return;
    const pieces = hasSpans ? [selected] : selected.map((token) => [token]);
    const spans = pieces.map((piece) => [piece[0].start, piece.at(-1).end, label]);
    const relabelled = this.#labelInHand();
    this.#chosenLabel = label;
    this.review.decide(withSpans(this.review.value(), spans, relabelled));
  }

  /** Bring what a link was looking for into view. */
  reveal() {
    if (this.found.length) this.#scrollToCursor();
  }

  /** The selected word stays at its place in the window, whatever changes above it. */
  draw() {
    const top = () =>
      this.#lanes?.words[this.#cursor]?.closest(".line").getBoundingClientRect().top;
    const before = top();
    if (this.#width !== this.#text.clientWidth) this.#layOut();
    this.#lanes.draw(this.#rows());
    this.#highlight();
    if (before > 0 && before < innerHeight) scrollBy(0, top() - before);
  }

  #layOut() {
    const spans = [...this.item.consensus, ...[...this.votes.values()].flat()];
    this.#width = this.#text.clientWidth;
    this.#lanes = new Lanes(this.#text, this.tokens, spans);
    for (const [first, last] of this.found)
      this.#lanes.words.slice(first, last + 1).forEach((word) => word.classList.add("found"));
  }

  #rows() {
    const { answers, consensus } = this.item;
    const adopt = (span) => this.review.decide(withSpans(this.review.value(), [span.slice(0, 3)]));
    const fixed = (name, spans) => ({ name, heading: () => el("strong", {}, name), spans, adopt });
    const isSought = ({ who }) => who.some((name) => this.sought.annotators.has(name));
    const lane = (answer, index) => {
      const take = () => this.pick(answer);
      const heading = () =>
        answerButton(answer, index, { take, sought: this.sought.annotators, named: shortName });
      const { value: spans, unseen } = answer;
      const always = isSought(answer);
      const isShown = this.#allLanes || index < NUMBERED_ANSWERS || always;
      return isShown ? [{ name: index, heading, spans, unseen, adopt, always }] : [];
    };
    const shown = answers.flatMap(lane);
    const crowded = !hasSpans && answers.length > NUMBERED_ANSWERS;
    const ranked = (rank) => [...this.votes.values()].map((votes) => votes[rank]).filter(Boolean);
    const showAll = () => {
      this.#allLanes = true;
      this.draw();
    };
    const hidden = answers.length - shown.length;
    fill(this.#more, hidden > 0 && button(`Show ${counted(hidden, "rarer answer")}`, showAll));
    const own = { own: true, always: true, adopt: (span) => this.#choose(span) };
    return [
      { ...fixed(this.review.heading(), this.review.value()), ...own },
      ...(project.blind ? [] : [{ ...fixed("Consensus", consensus), ifChanged: true }]),
      ...(crowded ? TALLY_LANES.map((heading, rank) => fixed(heading, ranked(rank))) : []),
      ...shown,
    ];
  }

  get #ends() {
    return [Math.min(this.#anchor, this.#cursor), Math.max(this.#anchor, this.#cursor)];
  }

  #selected() {
    return this.tokens.slice(this.#ends[0], this.#ends[1] + 1);
  }

  /** The selection in the units of spans. */
  #range() {
    return [this.tokens[this.#ends[0]]?.start, this.tokens[this.#ends[1]]?.end];
  }

  /** The label of the span on exactly the selection: the one that was clicked, or the last. */
  #labelInHand() {
    const here = this.review.value().filter((span) => sameRange(span, this.#range()));
    return (here.find((span) => span[2] === this.#chosenLabel) ?? here.at(-1))?.[2] ?? null;
  }

  /** This never scrolls, since words that moved under the pointer would spoil a drag. */
  #select(anchor, cursor, label = null) {
    [this.#anchor, this.#cursor, this.#chosenLabel] = [anchor, cursor, label];
    this.#highlight();
  }

  #press({ target, shiftKey, button: pressed }) {
    this.#isDragging = pressed === 0 && "at" in target.dataset;
    const at = Number(target.dataset.at);
    if (this.#isDragging) this.#select(shiftKey ? this.#anchor : at, at);
  }

  /** A finger's events stay with the word that it first touched, so the word is found by place. */
  #drag({ buttons, clientX, clientY }) {
    this.#isDragging &&= buttons === 1;
    const at = this.#isDragging && document.elementFromPoint(clientX, clientY)?.dataset.at;
    if (at && Number(at) !== this.#cursor) this.#select(this.#anchor, Number(at));
  }

  #choose(span) {
    this.#select(...tokenRange(this.tokens, span), span[2]);
  }

  #move(step, extend) {
    const at = Math.min(Math.max(this.#cursor + step, 0), this.tokens.length - 1);
    this.#select(extend ? this.#anchor : at, at);
    this.#scrollToCursor();
  }

  /** Select the next dispute or hit in that direction from the selection. */
  #visit(step) {
    const [first, last] = this.#ends;
    const stops = step > 0 ? this.stops : this.stops.toReversed();
    const next = stops.find((stop) => step * (stop[0] - first || stop[1] - last) > 0) ?? stops[0];
    if (!next) return;
    this.#select(...next);
    this.#scrollToCursor();
  }

  #scrollToCursor() {
    this.#lanes.words[this.#cursor]?.scrollIntoView({ block: "nearest" });
  }

  /** Show the selection, and how many gave exactly that stretch each label. */
  #highlight() {
    const [first, last] = this.#ends;
    for (const word of this.#text.querySelectorAll(".selected")) word.classList.remove("selected");
    this.#lanes.words.slice(first, last + 1).forEach((word) => word.classList.add("selected"));
    const votes = this.votes.get(this.#range().join()) ?? [];
    const chips = votes.map(([, , label, count]) => chip(label, count));
    const here = this.review.value().filter((span) => sameRange(span, this.#range()));
    fill(
      this.status,
      here.length > 1 && ["In hand: ", chip(this.#labelInHand()), " "],
      !project.blind && ["Votes for the selection: ", chips.length ? chips : "none"],
    );
  }

  #clear() {
    if (!this.tokens.length) return;
    this.review.decide(withoutSpan(this.review.value(), this.#range(), this.#labelInHand()));
  }
}
