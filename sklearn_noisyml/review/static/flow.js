// What is shown next, in each of the views. The page goes on only after an answer is on the disk.
import { get, post } from "./api.js";
import { clearBox } from "./box.js";
import { drawClasses } from "./classes.js";
import { byId, counted, paragraphs } from "./dom.js";
import { showExamples, showTypical } from "./examples.js";
import { chosenFilters, drawFilters } from "./filters.js";
import { Grid } from "./grid.js";
import { drawItem } from "./item.js";
import { act, letBeSeen, mayAnswer, showHint } from "./pace.js";
import { showPanel, stepsInPanel } from "./panel.js";
import { saveAnswers, showOutcome } from "./saving.js";
import { showPart, startAt } from "./screen.js";

const CHECKS_AFTER_GRID = 2; // random items, which are always asked singly

let view = "single"; // or "grid", "browse" or "classes"
let task = null;
let item = null; // while one is shown
let grid = null; // likewise
let trail = null; // while going back: the keys of this reviewer's answers, newest first
let leftOut = []; // the keys of the last grid's exceptions that are still to be asked
let nChecksDue = 0; // before the next grid
let nAnsweredAtEnd = 0; // when no item was left
let page = { start: 0, size: 0 }; // of the items that were found

export const shownGrid = () => grid;

/** Whether the command has run again, or an answer was taken back after the last item had been answered. */
export function isOutdated(status) {
  if (task === null) return false;
  return status.run !== task.run || (!byId("finished").hidden && status.n_answered < nAnsweredAtEnd);
}

function show(part, reply) {
  task = reply.task;
  item = null;
  grid = null;
  trail = null;
  showPart(part, view, task);
}

function showItem(reply) {
  show("single", reply);
  item = reply.item;
  drawItem(task, item);
  showExamples(task, item);
  showPanel(task, item, { give: answerItem, point: showTypical });
  byId("forward").hidden = view !== "browse";
  startAt(byId("item-title"));
  letBeSeen(byId("content"));
}

function showGrid(reply, title) {
  show("grid", reply);
  const open = (key) => mayLeave() && act(() => openItem(key));
  grid = new Grid(task, reply.tiles, { proposal: reply.proposal, open });
  byId("grid-title").textContent = title;
  byId("filters").hidden = view !== "browse";
  byId("paging").hidden = view !== "browse";
  grid.draw();
  startAt(byId("grid-title"));
  letBeSeen(byId("tiles"));
}

function showFinished(reply) {
  show("finished", reply);
  nAnsweredAtEnd = reply.n_answered;
  const [title, ...sentences] = reply.finished;
  byId("finished-title").textContent = title;
  byId("finished-text").replaceChildren(...paragraphs(sentences));
  startAt(byId("finished-title"));
}

const openItem = async (key) => showItem(await get(`items/${key}`));

async function askSingly() {
  const reply = await get("next");
  if (reply.item) showItem(reply);
  else showFinished(reply);
}

async function askInGrid() {
  if (leftOut.length) return openItem(leftOut[0]);
  if (nChecksDue > 0) {
    const check = await get("next-check");
    if (check.item) return showItem(check);
  }
  const reply = await get("grid");
  if (!reply.tiles.length) {
    showHint(reply.why_none);
    return askSingly();
  }
  return showGrid(reply, `Are these all “${reply.proposal}”? Pick out those that are not.`);
}

async function showFound() {
  const reply = await get("items", { ...chosenFilters(), start: page.start });
  page = { start: reply.start, size: reply.page_size };
  const end = reply.start + reply.tiles.length;
  const found = counted(reply.n_found, "item");
  showGrid(reply, reply.n_found > page.size ? `${reply.start + 1} to ${end} of ${found}` : found);
  byId("previous-page").disabled = page.start === 0;
  byId("next-page").disabled = end >= reply.n_found;
  byId("pick-all").hidden = task.kind !== "classes";
}

async function showClasses() {
  show("classes", await get("task"));
  drawClasses(task, (filters) => switchTo("browse", filters));
}

function goOn() {
  return { single: askSingly, grid: askInGrid, browse: showFound, classes: showClasses }[view]();
}

export const hasUnsavedAnswers = () => grid?.toSave().some((cell) => cell.answer !== grid.proposal);

/** Answers that are noted on tiles would be lost by showing something else, and are in no result. */
export function mayLeave() {
  return !hasUnsavedAnswers() || window.confirm("The answers in this grid are not saved yet. Go on without them?");
}

export function switchTo(newView, filters = {}) {
  if (!mayLeave()) return;
  clearBox();
  act(async () => {
    view = newView;
    leftOut = [];
    page.start = 0;
    if (view === "browse") drawFilters((await get("task")).task, filters);
    await goOn();
  });
}

export function startAfresh() {
  return act(async () => {
    const notes = grid?.notes() ?? {};
    leftOut = [];
    await goOn();
    grid?.startFrom(notes);
  });
}

export function turnPage(step) {
  if (!mayLeave()) return;
  act(() => {
    page.start = step ? Math.max(0, page.start + step * page.size) : 0;
    return showFound();
  });
}

async function saveAndGoOn(answers, afterSaving) {
  try {
    await saveAnswers(answers);
  } catch (error) {
    if (error.isGone) {
      leftOut = [];
      await goOn();
    }
    throw error;
  }
  afterSaving();
  await goOn();
}

function answerItem(answer) {
  if (!mayAnswer()) return;
  const { key } = item;
  act(() =>
    saveAndGoOn({ [key]: answer }, () => {
      if (leftOut.includes(key)) leftOut = leftOut.filter((one) => one !== key);
      else nChecksDue -= 1;
    }),
  );
}

export function confirmGrid() {
  if (byId("confirm").disabled || !mayAnswer() || !grid.hasBeenSeen()) return;
  const confirmed = grid;
  act(() =>
    saveAndGoOn(confirmed.answers(), () => {
      leftOut = confirmed.proposal ? confirmed.leftOut() : [];
      nChecksDue = CHECKS_AFTER_GRID;
    }),
  );
}

async function showEarlier(keys, place) {
  await openItem(keys[place]);
  trail = keys;
  byId("forward").hidden = false;
}

/** Goes to an older answer with 1, and to a newer one with -1. After the newest, the review goes on. */
export function move(step) {
  clearBox(); // what is typed was meant for the item that is left
  act(async () => {
    const keys = trail ?? (await get("trail")).keys;
    const place = keys.indexOf(item?.key) + step;
    if (step < 0 && (!trail || place < 0)) await goOn();
    else if (place < keys.length) await showEarlier(keys, place);
  });
}

const unsavedSteps = () => grid?.steps ?? stepsInPanel();

export function undo() {
  act(async () => {
    if (unsavedSteps()?.go(-1)) return;
    clearBox();
    const outcome = await post("undo");
    showOutcome(outcome);
    if (!outcome.keys.length) return;
    leftOut = [];
    nChecksDue = 0;
    if (outcome.was_grid) view = "grid";
    if (outcome.was_grid || outcome.keys.length > 1) {
      await goOn();
      grid?.startFrom(outcome.notes);
      return;
    }
    await openItem(outcome.keys[0]);
    byId("forward").hidden = !item.answers.length && view !== "browse";
  });
}

export function redo() {
  act(async () => {
    if (unsavedSteps()?.go(1)) return;
    if (grid?.steps.place > 0 && !mayLeave()) return;
    clearBox();
    const outcome = await post("redo");
    showOutcome(outcome);
    if (outcome.keys.length) await goOn();
  });
}
