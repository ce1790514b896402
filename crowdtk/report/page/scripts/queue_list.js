// The list of items beside the one in hand, and the sentence that says what the queue holds.
import { data, project } from "./data.js";
import { decisionOn } from "./decisions.js";
import { button, counted, el, fill, number } from "./dom.js";
import { isFinished } from "./records.js";

const LISTED_ITEMS = 100;
const PREVIEW_CHARACTERS = 80;

/** Fill `list` with the items around the one at `at`. */
export function drawQueue(list, items, at, go) {
  const first = Math.max(at - LISTED_ITEMS / 2, 0);
  const entry = (item, offset) => {
    const open = project.blind ? first + offset + 1 : item.confidence;
    const preview = [...item.wording.slice(0, 2 * PREVIEW_CHARACTERS)].slice(0, PREVIEW_CHARACTERS);
    const parts = [
      el("span", {}, isFinished(decisionOn(item)?.record) ? el("b.done", {}, "✓") : open),
      el("bdi", {}, preview.join("") || item.id),
    ];
    const attributes = { "aria-current": first + offset === at, tabindex: -1 };
    const chooser = button(parts, () => go(first + offset), attributes);
    return el("li", {}, chooser);
  };
  fill(list, items.slice(first, first + LISTED_ITEMS).map(entry));
  const offset = list.children[at - first]?.offsetTop ?? list.scrollHeight;
  list.scrollTop = offset - list.clientHeight / 2;
}

/** What the review queue holds, and what it leaves out. */
export function queueExtent() {
  const queued = data.queue.length;
  if (project.blind)
    return `Answer these ${counted(queued, "item")}, which were drawn at random. Skipping the hard ones would flatter the labels.`;
  const [all, { oversized }] = [data.items, data];
  if (queued === all)
    return `The queue holds all ${counted(all, "item")}, the least certain first.`;
  const held = queued + data.others.length;
  return [
    `The queue holds the least certain ${number(queued)} of ${counted(all, "item")} (report.queue).`,
    oversized > 0 &&
      `${number(oversized)} more are too long to show, or beyond the page’s size (report.page_megabytes).`,
    held > queued && `Filters and links reach ${held === all ? "them all" : number(held)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
