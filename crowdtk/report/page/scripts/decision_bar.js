// Taking decisions out of the page and into it again, and stepping through their history.
import { data, project } from "./data.js";
import {
  decide,
  decisionEvents,
  exportDecisions,
  hasAnythingToExport,
  isLasting,
  merge,
  standingRecords,
} from "./decisions.js";
import { announce, button, counted, el, fill } from "./dom.js";
import { NOUN, reviewer, ROLE, setReviewer } from "./reviewer.js";
import { sifted } from "./sifting.js";
import { warning } from "./text.js";

const FILE_NAME = project.blind ? "audit.jsonl" : "decisions.jsonl";

const shellWord = (word) => (/^[\w.@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** The reviewer's name, the buttons, and the command that takes the file back. */
export function decisionBar(signal, afterUse = () => document.activeElement.blur()) {
  const oninput = (event) => {
    setReviewer(event.target.value);
    update();
  };
  const onchange = async ({ target }) => {
    const texts = await Promise.all([...target.files].map((file) => file.text()));
    target.value = "";
    loadDecisions(texts.join("\n"));
    afterUse();
  };
  const name = el("label.field", {}, "Your name", el("input", { value: reviewer(), oninput }));
  const picker = el("input", { type: "file", id: "load", multiple: true, hidden: true, onchange });
  const loader = button("Load a file", () => picker.click());
  const save = () => {
    download();
    afterUse();
  };
  const saver = button("", save, { class: "primary", id: "download" });
  const [advice, signer] = [el("p.advice"), el("span")];

  function update() {
    const records = standingRecords();
    const rulings = records.filter((each) => each.phrase !== undefined).length;
    const parts = [
      (!rulings || rulings < records.length) && counted(records.length - rulings, NOUN),
      rulings && counted(rulings, "ruling"),
    ];
    saver.disabled = !hasAnythingToExport();
    fill(saver, `Download ${parts.filter(Boolean).join(" and ")}`);
    fill(signer, signingOffer(records));
    fill(advice, howToUse(records));
  }

  update();
  decisionEvents.addEventListener("change", update, { signal });
  return { controls: el("div.filters", {}, name, signer, loader, picker, saver), advice };
}

/** A warning that stays in view for as long as the browser keeps nothing. */
export function watchStorage() {
  const alarm = document.getElementById("alarm");
  const check = () => {
    if (isLasting() || alarm.hasChildNodes()) return;
    const words = `This browser is not keeping your ${NOUN}s. Download them before you leave.`;
    fill(alarm, el("strong", { role: "alert" }, words), button("Download", download));
  };
  decisionEvents.addEventListener("change", check);
}

export function saveLines(lines) {
  const texts = lines.map((line) => `${JSON.stringify(line)}\n`);
  const file = new Blob(texts, { type: "application/jsonl" });
  el("a", { href: URL.createObjectURL(file), download: FILE_NAME }).click();
}

function download() {
  saveLines(exportDecisions());
}

/** Someone who gave their name only after they began may claim what they did without one. */
function signingOffer(records) {
  const nameless = records.filter((each) => each.annotator === ROLE);
  const words = `Sign ${counted(nameless.length, NOUN)} of “${ROLE}” as “${reviewer()}”`;
  return nameless.length > 0 && reviewer() !== ROLE && button(words, () => decide(...nameless));
}

function howToUse(records) {
  const experts = new Set(records.map((each) => each.annotator));
  const trust = [...(experts.size ? experts : [reviewer()])].map(
    (each) => `--trust ${shellWord(each)}`,
  );
  const command = `crowdtk ${project.blind ? "audit" : "aggregate"} INPUT ${FILE_NAME} ${trust.join(" ")}`;
  const isTaken = data.names?.includes(reviewer()) && !data.experts.includes(reviewer());
  return [
    isTaken && warning("An annotator has that name, and all their answers would be trusted too. "),
    data.omitted_trusted > 0 &&
      warning(
        `${counted(data.omitted_trusted, "trusted answer")} did not fit in the page, ` +
          "so keep the files that hold them among the inputs. ",
      ),
    `Your ${NOUN}s stay in this browser, and every download holds all that this page shows. Download them, then run `,
    el("code", {}, command),
  ];
}

function loadDecisions(text) {
  const lines = text.split("\n").filter((line) => line.trim());
  const usable = sifted(lines.map(parsedLine));
  const [taken, refused] = [merge(usable), lines.length - usable.length];
  announce(
    `Loaded ${counted(taken, NOUN)}.`,
    taken < usable.length && " The rest were already here, or have been changed since.",
    refused > 0 &&
      ` Left out ${counted(refused, "line")} that did not fit this project’s items, texts or labels.`,
  );
}

function parsedLine(line) {
  try {
    return JSON.parse(line);
  } catch {
    return null;
  }
}
