// Decisions that this browser keeps for other pages. None is applied here unless the reviewer asks.
import { project } from "./data.js";
import { saveLines } from "./decision_bar.js";
import { decisionEvents, inputNames, linesOf, merge, newsIn, SHELF } from "./decisions.js";
import { announce, button, counted, el, fill } from "./dom.js";
import { NOUN } from "./reviewer.js";
import { sifted } from "./sifting.js";
import { Store } from "./store.js";

/** For each other page, the time of the latest decision that the reviewer did not want here. */
const declined = new Store(`declined:${project.identity}`);

/** Those that fit are offered above every view. All are listed at the foot of the page. */
export function watchOffers() {
  const others = otherPages();
  const draw = () => {
    const news = others.map((other) => ({ ...other, news: newsIn(other.usable).length }));
    const isOffered = ({ id, time, news: count }) => count && time > (declined.get(id) ?? -1);
    const decline = ({ id, time }) => {
      declined.set(id, time);
      draw();
    };
    fill(
      document.getElementById("offers"),
      news.filter(isOffered).map((other) => offer(other, () => decline(other))),
    );
    const summary = `This browser also keeps ${NOUN}s from ${counted(others.length, "other page")}`;
    const list = document.getElementById("kept");
    fill(list, el("summary", {}, summary), news.map(keptLine)).hidden = !others.length;
  };
  draw();
  if (others.length) decisionEvents.addEventListener("change", draw);
}

function otherPages() {
  const shelf = new Store(SHELF);
  const byPage = Map.groupBy(shelf.keys(), (key) => key.slice(0, key.indexOf(":")));
  byPage.delete(project.identity);
  const pages = [...byPage].map(([id, keys]) => {
    const states = keys.map((key) => shelf.get(key));
    const lines = keys.flatMap((key, at) => linesOf(key.slice(id.length + 1), states[at]));
    const time = states.reduce((latest, state) => Math.max(latest, state.time), 0);
    const count = states.filter((state) => state.record).length;
    return { id, time, count, lines, usable: sifted(lines) };
  });
  return pages.filter(({ count }) => count).sort((a, b) => b.time - a.time);
}

function origin({ id, time }) {
  const files = inputNames.get(id)?.join(", ");
  const day = new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  return [files ? ["the page of ", el("q", {}, files)] : "another page", ` (${day})`];
}

function bringButton({ usable }) {
  return button("Bring them in", () => announce(`Brought in ${counted(merge(usable), NOUN)}.`));
}

function offer(other, decline) {
  const words = [`${counted(other.news, NOUN)} from `, origin(other), " would fit the items here."];
  const no = button("They belong to another project", decline);
  return el("div.offer", {}, el("p", {}, words), bringButton(other), no);
}

function keptLine(other) {
  return el(
    "div.offer",
    {},
    el("p", {}, `${counted(other.count, NOUN)} from `, origin(other)),
    other.news > 0 && bringButton(other),
    button("Download them", () => saveLines(other.lines)),
  );
}
