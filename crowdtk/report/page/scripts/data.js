// The report's data, and the question that is on show.
export const project = JSON.parse(document.getElementById("data").textContent);

/** The question's sections and items. */
export let data;
/** How its answers are shown and written; see `Editor` in Python. Some questions have none. */
export let editor;
/** Its labels: a scale in order, and anything else the commonest first. */
export let labels;
export let isSequence;
export let hasSpans;
export let isScale;

export const questionNamed = (name) =>
  project.questions.find((each) => each.question === (name ?? null));

export function selectQuestion(name) {
  data = questionNamed(name) ?? project.questions[0];
  editor = data.editor;
  hasSpans = editor?.labelled === "span";
  isSequence = hasSpans || editor?.labelled === "token";
  isScale = editor?.scale.length > 0;
  labels = isScale || !data.commonest ? data.labels : data.commonest.map(labelAt);
}

/** A function of the question on show, which runs only once for each. */
export function perQuestion(compute) {
  const results = new Map();
  return () => {
    if (!results.has(data)) results.set(data, compute());
    return results.get(data);
  };
}

/** The label with that index; null stands for no span or choice. */
export const labelAt = (index) => data.labels[index] ?? null;

/** The rows of all the items that the page holds of a question. */
export const rowsOf = ({ queue, others = [] }) => [...queue, ...others];
