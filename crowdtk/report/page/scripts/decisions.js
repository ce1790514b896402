// The reviewer's decisions on items and rulings on phrases, with one history for undo and redo.
//
// Each subject has one state, `{ record, time, sent }`: the later of the input's trusted answer and
// what this browser holds. The record is null once it is withdrawn. `sent` lists the annotators
// under whose names an answer has left the browser, which a later download must withdraw.
import { data, project } from "./data.js";
import { subjectOf, valueIn, WITHDRAWN } from "./records.js";
import { reviewer } from "./reviewer.js";
import { Store } from "./store.js";

/** The browser keeps decisions under this and their page's identity; see identity.py. */
export const SHELF = project.blind ? "sample" : "review";
/** The names of each page's input files, by its identity. */
export const inputNames = new Store("inputs");

const stored = new Store(`${SHELF}:${project.identity}`);
const trusted = new Map();
const steps = { done: [], undone: [] };
let isDownloaded = true;

/** Fires "change" whenever a decision does. */
export const decisionEvents = new EventTarget();
export const isLasting = () => stored.lasting;
export const canUndo = () => steps.done.length > 0;
export const canRedo = () => steps.undone.length > 0;

/** The record that stands on an item or a phrase, if any. */
export const recordOn = (subject) => stateOf(keyOf(subject))?.record ?? null;

/** The decided value of an item of the question on show, if any, with its record. */
export function decisionOn(item) {
  const record = recordOn({ item: item.id, question: data.question });
  return record && { value: valueIn(record), record };
}

export const standingRecords = () => allKeys().flatMap((key) => stateOf(key).record ?? []);

/** Each of these is one step, and is signed by the reviewer. */
export const decide = (...records) =>
  takeStep(records.map((each) => change(each, { ...each, annotator: reviewer() })));
export const withdraw = (subject) => takeStep([change(subject, null)]);

/** The changes that those lines of a decisions file would make, being later than what stands. */
export function newsIn(lines) {
  return [...latestStates(lines)].flatMap(([key, state]) => {
    const before = stateOf(key);
    const isNew = before ? before.time < state.time || before.time === 0 : state.record;
    return isNew ? { ...change(JSON.parse(key), state.record), state } : [];
  });
}

/** Take the lines' news as one step; returns how many there were. */
export function merge(lines) {
  const changes = newsIn(lines);
  if (changes.length) takeStep(changes);
  return changes.length;
}

/** Each returns the subjects that it changed. */
export const undo = () => replay(steps.done, steps.undone, "before");
export const redo = () => replay(steps.undone, steps.done, "after");

/** Every decision, as the lines of a file. */
export function exportDecisions() {
  isDownloaded = true;
  return allKeys().flatMap((key) => {
    const { record, time, sent } = stateOf(key);
    if (record && !sent.includes(record.annotator))
      stored.set(key, { record, time, sent: [...sent, record.annotator] });
    // Two experts' answers in the input both stand, until the reviewer decides the item anew.
    const isOwn = time > (trusted.get(key)?.time ?? -1);
    return linesOf(key, { record, time, sent: isOwn ? sent : [] });
  });
}

/** A state as lines: its record, after a withdrawal of each other author's that has been sent. */
export function linesOf(key, { record, time, sent }) {
  const [subject, stamp] = [JSON.parse(key), time ? new Date(time).toISOString() : undefined];
  const author = record && (record.annotator ?? sent.at(-1) ?? reviewer());
  const line = (annotator, fields) => ({ ...subject, annotator, ...fields, time: stamp });
  return [
    ...sent.filter((name) => name !== author).map((name) => line(name, { status: WITHDRAWN })),
    ...(record ? [line(author, record)] : []),
  ];
}

export const hasAnythingToExport = () =>
  allKeys().some((key) => stateOf(key).record || stateOf(key).sent.length);

const keyOf = (record) => JSON.stringify(subjectOf(record));
const allKeys = () => [...new Set([...trusted.keys(), ...stored.keys()])];

function stateOf(key) {
  const [given, own] = [trusted.get(key), stored.get(key)];
  if (!given || !own) return given ?? own;
  return own.time > given.time
    ? { ...own, sent: [...new Set([...own.sent, ...given.sent])] }
    : given;
}

function change(subject, after) {
  return { key: keyOf(subject), before: recordOn(subject), after };
}

function takeStep(changes) {
  steps.done.push(changes);
  steps.undone = [];
  for (const { key, after, state } of changes) write(key, after, state);
  changed();
}

function replay(from, to, side) {
  const changes = from.pop() ?? [];
  if (changes.length) to.push(changes);
  for (const each of changes) write(each.key, each[side]);
  changed();
  return changes.map(({ key }) => JSON.parse(key));
}

/** Unless it is `loaded`, a change is stamped later than what it replaces, whatever the clock says. */
function write(key, record, loaded) {
  const before = stateOf(key) ?? { time: 0, sent: [] };
  const time = Math.max(loaded ? loaded.time : Date.now(), before.time + 1);
  stored.set(key, { record, time, sent: [...new Set([...before.sent, ...(loaded?.sent ?? [])])] });
}

function changed() {
  isDownloaded = false;
  inputNames.set(project.identity, project.input);
  decisionEvents.dispatchEvent(new Event("change"));
}

/** Each subject's latest line. At one time, an answer outlasts the withdrawals beside it. */
function latestStates(lines) {
  const states = new Map();
  for (const { time: stamp, status, ...fields } of lines) {
    const [key, time] = [keyOf(fields), Date.parse(stamp) || 0];
    const signed = { ...fields, ...subjectOf(fields), annotator: fields.annotator ?? reviewer() };
    const record = status === WITHDRAWN ? null : signed;
    const known = states.get(key);
    const sent = [...new Set([...(known?.sent ?? []), fields.annotator ?? []].flat())];
    const isLater = !known || time > known.time || (time === known.time && record);
    states.set(key, isLater ? { record, time, sent } : { ...known, sent });
  }
  return states;
}

for (const { question, trusted: records = [] } of project.questions) {
  const states = latestStates(records.map((record) => ({ ...record, question })));
  states.forEach((state, key) => trusted.set(key, state));
}

addEventListener("storage", () => {
  stored.load();
  decisionEvents.dispatchEvent(new Event("change"));
});
addEventListener("beforeunload", (event) => {
  if (!stored.lasting && !isDownloaded) event.preventDefault();
});
