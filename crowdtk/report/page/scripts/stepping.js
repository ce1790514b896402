// Undo and redo, from any section. Each brings what it changed into view.
import { addressOf } from "./address.js";
import { data } from "./data.js";
import { canRedo, canUndo, decisionEvents, redo, undo } from "./decisions.js";
import { announce, button, counted, el } from "./dom.js";

/** `show(subject)` says whether the section could bring a subject of this question into view. */
export function historyControls(signal, show) {
  const step = (replay, verb) => () => {
    const subjects = replay();
    if (subjects.length !== 1) {
      const done = `${verb} a change to ${counted(subjects.length, "decision")}.`;
      announce(subjects.length ? done : `Nothing to ${replay === undo ? "undo" : "redo"}.`);
      return;
    }
    const [{ item, phrase, question }] = subjects;
    announce(`${verb} a change to `, el("q", {}, item ?? phrase), ".");
    if ((question ?? null) === data.question && show(subjects[0])) return;
    location.hash =
      item === undefined
        ? addressOf("phrases", { question, "phrases.open": phrase })
        : addressOf("review", { question, id: item });
  };
  const [back, forward] = [step(undo, "Undid"), step(redo, "Redid")];
  const buttons = [
    button([el("kbd", {}, "u"), "Undo"], back),
    button([el("kbd", {}, "⇧u"), "Redo"], forward),
  ];
  const update = () => ([buttons[0].disabled, buttons[1].disabled] = [!canUndo(), !canRedo()]);
  const press = (event) => {
    const [key, control] = [event.key.toLowerCase(), event.ctrlKey || event.metaKey];
    const isStep = control ? key === "z" || key === "y" : key === "u";
    if (!isStep || event.altKey || isTyping(event)) return;
    event.preventDefault();
    if (!event.repeat) (event.shiftKey || key === "y" ? forward : back)();
  };
  update();
  decisionEvents.addEventListener("change", update, { signal });
  addEventListener("keydown", press, { signal });
  return buttons;
}

export const isTyping = (event) => event.isComposing || event.target.matches?.("input, select");
