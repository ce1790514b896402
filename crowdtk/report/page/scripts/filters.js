// The fields that narrow the review section. They write to the address, which `search` reads.
import { amendView, currentView } from "./address.js";
import { data, labels, project } from "./data.js";
import { el } from "./dom.js";
import { labelName } from "./names.js";
import { STATES } from "./search.js";

export function filterFields(onChange) {
  const { query } = currentView();
  const set = (name, value) => {
    amendView({ [name]: value, count: undefined, item: undefined });
    onChange();
  };
  const menu = (name, choices, shown = String) => {
    const given = query.get(name);
    const values = [...new Set(given === null ? choices : [...choices, given])];
    const option = (value) => el("option", { value, selected: value === given }, shown(value));
    const oninput = ({ target }) => set(name, values[target.selectedIndex - 1]);
    const all = el("option", { value: "" }, "All");
    return el("select", { name, oninput }, all, values.map(option));
  };
  const oninput = ({ target }) => set("text", target.value || undefined);
  const states = Object.keys(STATES);
  const fields = {
    Label: !project.blind && menu("label", labels, labelName),
    Annotator: data.names && menu("annotator", data.names),
    State: menu("state", project.blind ? states.slice(0, 2) : states),
    "Text or id": el("input", { type: "search", name: "text", value: query.get("text"), oninput }),
  };
  const shown = Object.entries(fields).filter(([, control]) => control);
  return el(
    "div.filters",
    {},
    shown.map((field) => el("label.field", {}, field)),
  );
}
