// Showing and correcting an item's class, choices or grade.
import { answerButton } from "./answer_button.js";
import { bar } from "./plots.js";
import { editor, isScale, labelAt, labels, project } from "./data.js";
import { el, fill } from "./dom.js";
import { markedText } from "./marked_text.js";
import { chip, labelColour } from "./names.js";

export class LabelEditor {
  keys = new Map();
  #text;
  #rest = el("div");

  constructor(item, review, sought) {
    this.item = item;
    this.review = review;
    this.sought = sought;
    const missing = el("span.muted", {}, "The input has no text.");
    const text = item.text ? markedText(item.text, sought.words) : missing;
    this.#text = el("blockquote", { dir: "auto" }, text);
    this.root = el("div", {}, this.#text, this.#rest);
  }

  pick(answer) {
    this.#settle(answer.value);
  }

  apply(label) {
    const value = this.review.value();
    if (!editor.is_set) this.#settle([label]);
    else if (value.includes(label)) this.review.decide(value.filter((each) => each !== label));
    else this.review.decide([...value, label].sort());
  }

  reveal() {
    const text = this.#text;
    text.scrollTop = (text.querySelector("mark")?.offsetTop ?? 0) - text.clientHeight / 2;
  }

  draw() {
    fill(
      this.#rest,
      el("p.verdict", {}, this.review.heading(), this.#chips(this.review.value())),
      !project.blind && el("div.evidence", {}, this.#answers(), this.#belief()),
    );
  }

  #chips(value) {
    const lit = (label) =>
      label === this.sought.label ? el("mark", {}, chip(label)) : chip(label);
    return el("span.chips", {}, (value.length ? value : [null]).map(lit));
  }

  #answers() {
    const grade = (answer) => (isScale ? labels.indexOf(answer.value[0]) : 0);
    const answers = this.item.answers.toSorted((a, b) => grade(a) - grade(b));
    const option = (answer, index) =>
      answerButton(answer, index, {
        take: () => this.pick(answer),
        sought: this.sought.annotators,
        shown: this.#chips(answer.value),
      });
    return el("div", {}, el("h3", {}, "Answers"), answers.length ? answers.map(option) : "None.");
  }

  #belief() {
    const { belief } = this.item;
    if (!belief.length) return null;
    if (isScale) {
      const [value, low, high] = belief;
      const range = el("small", {}, ` 95% interval ${low} to ${high}`);
      return el("div", {}, el("h3", {}, "The model’s value"), el("b", {}, value), range);
    }
    const chance = ([at, share]) => [
      chip(labelAt(at)),
      bar(share, share, labelColour(labelAt(at))),
    ];
    const chances = el("div.chances", {}, belief.map(chance));
    return el("div", {}, el("h3", {}, "The model’s probability"), chances);
  }

  #settle(value) {
    this.review.decide(value);
    if (!editor.is_set) this.review.next();
  }
}
