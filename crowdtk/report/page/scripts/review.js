// The review section: a list, the item in hand, and the keys that decide it.
import { addressOf, amendView, currentView, viewLink } from "./address.js";
import { data, editor, isScale, isSequence, project } from "./data.js";
import { decisionBar } from "./decision_bar.js";
import { decide, decisionEvents, decisionOn, recordOn, withdraw } from "./decisions.js";
import { announce, button, counted, el, fill, number } from "./dom.js";
import { filterFields } from "./filters.js";
import { LabelEditor } from "./label_editor.js";
import { fullName } from "./names.js";
import { drawQueue, queueExtent } from "./queue_list.js";
import { answerRecord, isFinished } from "./records.js";
import { reviewer } from "./reviewer.js";
import { ruledConsensus } from "./rulings.js";
import { describe, highlights, search } from "./search.js";
import { SequenceEditor } from "./sequence_editor.js";
import { historyControls, isTyping } from "./stepping.js";
import { labelKeys, toolbar } from "./toolbar.js";

const REPEATING_KEYS = /^(j|k|arrow\w+)$/; // Holding any other key down acts only once.

const isOpen = (item, question = data.question) => !isFinished(recordOn({ item, question }));

/** The next other question whose queue has an undecided item, if any. */
function nextQuestion() {
  const at = project.questions.indexOf(data);
  const others = [...project.questions.slice(at + 1), ...project.questions.slice(0, at)];
  return others.find(({ queue, question }) => queue.some(([item]) => isOpen(item, question)));
}

function goToQuestion({ question }) {
  location.hash = addressOf("review", { question });
}

/** Its editors hold no decision: they read `value()`, and hand a new one to `decide`. */
export class Review {
  #search;
  #items = [];
  #at = 0; // one past the last item at the end of the list
  #editor = null;
  #stepButtons;
  #extent = el("p.extent");
  #list = el("ol.queue", { "aria-label": "Items" });
  #title = el("div.item-title", { "aria-live": "polite" });
  #card = el("section.card.item", { tabindex: -1 });
  #keys = new Map([
    ["j", () => this.next()],
    ["k", () => this.#go(this.#at - 1)],
    ["enter", () => this.#accept()],
    ["c", () => this.#withdraw()],
    ["x", () => this.#editor.clear?.()],
    ["/", () => this.#card.querySelector("input")?.focus()],
    ...[..."123456789"].map((key, at) => [key, () => !isScale && this.#pick(at)]),
    ...labelKeys().map(([key, label]) => [key, () => this.#editor.apply(label)]),
  ]);

  /** Draw into `parent`, and listen until `signal` aborts. */
  constructor(parent, signal) {
    const bar = decisionBar(signal, () => this.#takeKeys());
    const fields = filterFields(() => this.#find());
    this.#stepButtons = historyControls(signal, ({ item }) => this.#goToItem(item));
    fill(
      parent,
      el("div.controls", {}, fields, bar.controls),
      this.#extent,
      el("div.review", {}, this.#list, this.#card),
      bar.advice,
    );
    this.#find();
    this.#takeKeys();
    // A button that kept the focus would take the next Enter for itself.
    this.#card.addEventListener("click", ({ target, detail }) => {
      if (detail && !target.matches("input")) this.#takeKeys();
    });
    addEventListener("keydown", (event) => this.#press(event), { signal });
    addEventListener("resize", () => this.#editor?.draw(), { signal });
    decisionEvents.addEventListener("change", () => this.#draw(), { signal });
  }

  value() {
    return decisionOn(this.#item)?.value ?? ruledConsensus(this.#item);
  }

  heading() {
    if (project.blind) return "Your answer";
    const decision = decisionOn(this.#item);
    if (decision) return decision.record.annotator === reviewer() ? "Your decision" : "Decision";
    return this.value() === this.#item.consensus ? "Consensus" : "With the rulings";
  }

  decide(value) {
    const standing = decisionOn(this.#item)?.value;
    if (JSON.stringify(value) !== JSON.stringify(standing)) decide(answerRecord(this.#item, value));
    this.#takeKeys();
  }

  next() {
    this.#go(this.#at + 1);
  }

  get #item() {
    return this.#items[this.#at];
  }

  #find() {
    const { query } = currentView();
    this.#search = search(query);
    this.#items = [...this.#search.found.keys()];
    const expected = query.has("count") ? Number(query.get("count")) : null;
    const found = () => [describe(this.#search, expected), viewLink("Clear filters", "review")];
    fill(this.#extent, this.#search.isQueue ? el("span.muted", {}, queueExtent()) : found());
    const named = this.#items.findIndex((item) => item.id === query.get("item"));
    this.#show(named >= 0 ? named : Math.max(this.#firstUndecided(), 0));
  }

  #firstUndecided() {
    return this.#items.findIndex((item) => isOpen(item.id));
  }

  #pick(index) {
    const answer = this.#item.answers[index];
    if (answer) this.#editor.pick(answer);
  }

  #accept() {
    if (!editor.is_set && !this.value().length)
      announce("There is no label to accept. Give one, or skip the item.");
    else if (!isFinished(answerRecord(this.#item, this.value())))
      announce("Some words have no tag yet. Tag them, or skip the item.");
    else {
      this.decide(this.value());
      this.next();
    }
  }

  #withdraw() {
    if (decisionOn(this.#item)) withdraw({ item: this.#item.id, question: data.question });
  }

  #press(event) {
    const key = event.key.toLowerCase();
    if (isTyping(event)) {
      const leaves = key === "escape" || (key === "enter" && event.target.matches("input"));
      if (leaves && !event.isComposing) this.#takeKeys();
      return;
    }
    const isForButton = key === "enter" && event.target.closest?.("button, a");
    if (isForButton || event.ctrlKey || event.metaKey || event.altKey) return;
    const action = this.#editor?.keys.get(key) ?? this.#keys.get(key);
    if (!action) return;
    event.preventDefault();
    if (event.repeat && !REPEATING_KEYS.test(key)) return;
    if (this.#item || key === "k") action(event);
    else if (key === "enter" && nextQuestion()) goToQuestion(nextQuestion());
    else if (this.#items.length) announce("That was the last item. Press k to go back.");
  }

  #takeKeys() {
    this.#card.focus({ preventScroll: true });
  }

  #goToItem(id) {
    const at = this.#items.findIndex((item) => item.id === id);
    if (at >= 0 && at !== this.#at) this.#go(at);
    return at >= 0;
  }

  #go(at) {
    if (at < 0 || at > this.#items.length) return;
    if (this.#card.getBoundingClientRect().top < 0) this.#card.scrollIntoView();
    this.#show(at);
    this.#takeKeys();
  }

  #show(at) {
    this.#at = at;
    this.#editor = null;
    amendView({ item: this.#item?.id });
    if (this.#item) {
      const sought = highlights(this.#search, this.#item);
      this.#editor = new (isSequence ? SequenceEditor : LabelEditor)(this.#item, this, sought);
      const tools = toolbar(this.#editor, (key) => this.#keys.get(key)(), this.#stepButtons);
      fill(this.#card, this.#title, this.#editor.root, tools);
    }
    this.#draw();
    this.#editor?.reveal();
  }

  #draw() {
    drawQueue(this.#list, this.#items, this.#at, (at) => this.#go(at));
    if (!this.#item) {
      fill(
        this.#card,
        this.#items.length ? this.#ending() : el("p", {}, "No item passes these filters."),
      );
      return;
    }
    const [{ id, confidence, changed }, decision] = [this.#item, decisionOn(this.#item)];
    fill(
      this.#title,
      el("h2", {}, fullName(id)),
      confidence && el("span.badge", {}, `the model is ${confidence} confident`),
      Boolean(changed) && el("span.badge", {}, "changed from the vote"),
      !isOpen(id) && el("span.badge.done", {}, "✓ decided by ", decision.record.annotator),
      el("span.muted", {}, `${number(this.#at + 1)} of ${number(this.#items.length)}`),
    );
    this.#editor.draw();
  }

  #ending() {
    const left = this.#items.filter((item) => isOpen(item.id)).length;
    const next = nextQuestion();
    const done = next ? "This question’s are all decided." : "All are decided. Download them.";
    const onward = () =>
      button([el("kbd", {}, "Enter"), `Go on to “${next.question}”`], () => goToQuestion(next), {
        class: "primary",
      });
    const resume = button("Go to the first undecided", () => this.#go(this.#firstUndecided()));
    const back = button([el("kbd", {}, "k"), "Back"], () => this.#go(this.#at - 1));
    return el(
      "div.ending",
      {},
      el("h2", {}, "That was the last item"),
      el("p", {}, left ? `You skipped ${counted(left, "item")}.` : done),
      el("div.filters", {}, next && onward(), back, this.#stepButtons, left > 0 && resume),
    );
  }
}
