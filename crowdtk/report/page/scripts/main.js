// The views, each built when its link is followed, the choice of question, and the theme.
import { addressOf, currentView } from "./address.js";
import { data, project, selectQuestion } from "./data.js";
import { watchStorage } from "./decision_bar.js";
import { announce, el, fill } from "./dom.js";
import { watchOffers } from "./offers.js";
import { drawSections } from "./parts.js";
import { phrasesView } from "./phrases.js";
import { Review } from "./review.js";
import { preferences } from "./store.js";

const NAMED_FILES = 3;
const VIEWS = {
  questions: "All questions",
  overview: "Overview",
  audit: "Audit",
  agreement: "Agreement",
  annotators: "Annotators",
  groups: "By column",
  phrases: "Disputed phrases",
  review: "Review",
};

let visit = new AbortController();

const sectionsOf = (id) =>
  [...project.sections, ...data.sections].filter(({ view }) => view === id);
const hasView = (id) => (id === "review" ? data.editor : sectionsOf(id).length);

function route() {
  const { section: asked, query } = currentView();
  selectQuestion(query.get("question"));
  const views = Object.keys(VIEWS).filter(hasView);
  const isLacking = Object.hasOwn(VIEWS, asked) && !views.includes(asked);
  const current = [asked, isLacking && "overview", views[0]].find((id) => views.includes(id));
  if (isLacking)
    announce(`This question has no ${VIEWS[asked]}, so here is its ${VIEWS[current]}.`);
  const link = (id) =>
    el("a", { href: addressOf(id), "aria-current": id === current && "page" }, VIEWS[id]);
  fill(document.querySelector("nav"), !project.blind && views.map(link));
  if (project.questions.length > 1) drawQuestionMenu(current === "questions" ? null : current);
  visit.abort();
  visit = new AbortController();
  scrollTo(0, 0);
  show(current, document.querySelector("main"), visit.signal);
  if (history.state?.scrolled) scrollTo(0, history.state.scrolled);
  else document.querySelector('.opener[aria-expanded="true"]')?.scrollIntoView();
}

function show(view, parent, signal) {
  if (view === "review") new Review(parent, signal);
  else fill(parent, (view === "phrases" ? phrasesView : drawSections)(sectionsOf(view), signal));
}

/** With no `section`, all the questions are on show. */
function drawQuestionMenu(section) {
  const option = ({ question }) =>
    el(
      "option",
      { value: question, selected: section !== null && question === data.question },
      question,
    );
  const onchange = ({ target }) => {
    location.hash = addressOf(section ?? "overview", { question: target.value });
  };
  const none = !section && el("option", { disabled: true, selected: true }, "Choose a question");
  const menu = el(
    "select",
    { "aria-label": "Question", onchange },
    none,
    project.questions.map(option),
  );
  fill(document.getElementById("question"), menu);
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (document.documentElement.dataset.theme || system) === "dark" ? "light" : "dark";
  preferences.set("theme", theme === system ? "" : theme);
  setTheme(theme);
}

/** Sections are built anew, so the browser cannot find the place to which Back or reload returns. */
function keepScrollPosition() {
  history.replaceState({ scrolled: scrollY }, "");
}

const unnamed = project.input.length - NAMED_FILES;
const source =
  project.input.slice(0, NAMED_FILES).join(", ") + (unnamed > 0 ? ` and ${unnamed} more` : "");
if (source) document.title += `: ${source}`;
fill(document.getElementById("source"), source);
document.getElementById("theme").addEventListener("click", switchTheme);
setTheme(preferences.get("theme") ?? "");
history.scrollRestoration = "manual";
addEventListener("click", ({ target }) => target.closest("a[href^='#']") && keepScrollPosition());
addEventListener("beforeunload", keepScrollPosition);
addEventListener("hashchange", route);
watchStorage();
route();
watchOffers();
