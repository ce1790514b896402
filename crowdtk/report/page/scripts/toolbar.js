// The buttons beneath the item, each of which shows its key.
import { editor, isScale, isSequence, labels, project } from "./data.js";
import { announce, button, decidingButton, el } from "./dom.js";
import { chip, labelName } from "./names.js";
import { isOnSlider } from "./records.js";

const LABEL_KEYS = [..."qwertyasdfgh"];

/** Each label that has a key, as `[key, label]`. A digit only ever gives the grade of that number. */
export function labelKeys() {
  if (editor.is_slider) return [];
  const letters = [...LABEL_KEYS];
  const keyOf = (at) => (/^\d$/.test(editor.scale[at]) ? `${editor.scale[at]}` : letters.shift());
  return labels.map((label, at) => [keyOf(at), label]).filter(([key]) => key);
}

/** `press(key)` does what that key does. */
export function toolbar(itemEditor, press, stepButtons) {
  const withKey = (make) => (cap, text, attributes) =>
    make([el("kbd", {}, cap), text], () => press(cap.toLowerCase()), attributes);
  const [key, move] = [withKey(decidingButton), withKey(button)];
  const keyed = labelKeys();
  const help = [
    !isScale && itemEditor.item.answers.length > 0 && "A number takes that answer. ",
    isSequence && "Drag over words, or use ← → and Shift. ",
    isSequence && !project.blind && "↑ ↓ go to the next dispute.",
  ];
  return el(
    "div.toolbar",
    {},
    itemEditor.status,
    el(
      "div.labels",
      {},
      keyed.map(([cap, label]) => key(cap, chip(label))),
      labels.length > keyed.length && labelSearch((label) => itemEditor.apply(label)),
      itemEditor.clear && key("x", "No span"),
    ),
    el(
      "div",
      {},
      key("Enter", "Accept", { class: "primary" }),
      [move("k", "Back"), move("j", "Skip"), stepButtons, key("c", "Withdraw")],
      el("small", {}, help),
    ),
  );
}

/** Only Enter, or a pick from the list, gives a label. Leaving the field gives none. */
function labelSearch(apply) {
  const give = (field) => {
    const label = labelCalled(field.value.trim());
    if (label === undefined) {
      announce("No single label is called ", el("q", {}, field.value), ".");
      return;
    }
    field.value = "";
    apply(label);
  };
  const onkeydown = (event) => {
    if (event.key === "Escape") event.target.value = "";
    if (event.key !== "Enter" || event.isComposing || !event.target.value) return;
    event.stopPropagation();
    event.preventDefault();
    give(event.target);
  };
  const oninput = ({ inputType = "insertReplacementText", target }) => {
    const isPicked = inputType === "insertReplacementText";
    if (isPicked && labels.some((each) => labelName(each) === target.value)) give(target);
  };
  const [name, scale] = ["Any label", `${labels[0]} to ${labels.at(-1)}`];
  const placeholder = isScale ? `/ a grade, ${scale}` : "/ any label";
  const attributes = { list: "labels", placeholder, "aria-label": name, onkeydown, oninput };
  const options = labels.map((label) => el("option", { value: labelName(label) }));
  return [el("input", attributes), el("datalist", { id: "labels" }, !editor.is_slider && options)];
}

/** The label with that name, or the only one that begins so; on a slider, any number in range. */
function labelCalled(name) {
  const exact = labels.find((each) => labelName(each) === name);
  if (exact !== undefined || !name) return exact;
  if (isScale && !Number.isNaN(Number(name))) return isOnSlider(name, editor) ? name : undefined;
  const near = labels.filter((each) =>
    labelName(each).toLowerCase().startsWith(name.toLowerCase()),
  );
  return near.length === 1 ? near[0] : undefined;
}
