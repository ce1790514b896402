// Who is deciding. Each decision is signed with the name that stands when it is made.
import { project } from "./data.js";
import { preferences } from "./store.js";

export const ROLE = project.blind ? "auditor" : "reviewer";
export const NOUN = project.blind ? "answer" : "decision";

// Whoever made the last round's decisions is the likeliest to make this round's.
const lastReviewer = project.questions
  .flatMap(({ trusted = [] }) => trusted.filter((each) => each.time))
  .sort((a, b) => Date.parse(b.time) - Date.parse(a.time))[0]?.annotator;

export const reviewer = () => preferences.get(ROLE) || lastReviewer || ROLE;
export const setReviewer = (name) => preferences.set(ROLE, name.trim());
