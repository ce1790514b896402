// Building elements. Strings only ever become text nodes, so users' text stays text.

const SVG = "http://www.w3.org/2000/svg";
const SVG_TAGS = new Set(["svg", "path", "line", "circle", "text"]);

/**
 * An element, from "tag.class.class", its attributes and its children.
 * `on…` attributes are listeners, `style` is an object, and null or false leaves anything out.
 */
export function el(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = SVG_TAGS.has(tag) ? document.createElementNS(SVG, tag) : document.createElement(tag);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (key === "style")
      Object.entries(value).forEach((rule) => node.style.setProperty(...rule));
    else if (isShown(value)) node.setAttribute(key, value);
  }
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity).filter(isShown)) node.append(child);
  return node;
}

function isShown(value) {
  return value !== null && value !== undefined && value !== false;
}

export function button(text, onclick, attributes = {}) {
  return el("button", { type: "button", onclick, ...attributes }, text);
}

/** A button that decides. A double click is one decision, and not a second on the next item. */
export function decidingButton(text, decide, attributes) {
  return button(text, ({ detail }) => detail > 1 || decide(), attributes);
}

/** A titled panel; `about` says how to read it. */
export function card(title, about, ...children) {
  const heading = [el("h2", {}, title), about && el("p.about", {}, about)];
  return el("section.card", {}, heading, children);
}

/** A list of short findings; any that is false is left out. */
export function points(...entries) {
  const point = (entry) => el("li", {}, entry);
  return el("ul.points", {}, entries.filter(Boolean).map(point));
}

export const number = (value) => value.toLocaleString("en-US");
/** A share as a length in CSS. */
export const position = (share) => `${100 * Math.min(Math.max(share, 0), 1)}%`;
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const total = (values) => values.reduce((sum, value) => sum + value, 0);
export const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);

const ANNOUNCED_MILLISECONDS = 6000;
let announcement;

/** Say what has just happened, wherever the page is scrolled. */
export function announce(...message) {
  const status = fill(document.getElementById("status"), message);
  clearTimeout(announcement);
  announcement = setTimeout(() => fill(status), ANNOUNCED_MILLISECONDS);
}

/** Something wide, with a hint whenever part of it is out of view. */
export function scroller(content) {
  const box = el("div.scroll", {}, content);
  const hint = el("p.scroll-hint", { hidden: true }, "Scroll sideways for more →");
  new ResizeObserver(() => {
    requestAnimationFrame(() => (hint.hidden = box.scrollWidth <= box.clientWidth + 1));
  }).observe(box);
  return el("div", {}, hint, box);
}
