// The panel in which answers are given, for one item or for those that are picked in a grid.
import { box, clearBox, noteBesideBox, typedText } from "./box.js";
import { controlsFor } from "./controls.js";
import { byId, DROP, once, UNSURE } from "./dom.js";
import { isFree } from "./shortcuts.js";

let panel = null;

/** `give` is called with an answer, and `point` with the class that the reviewer is considering. */
export function showPanel(task, item, { give, point = () => {}, question }) {
  const controls = controlsFor(task, item, give, point);
  panel = { task, item, give, controls };
  byId("answer").hidden = false;
  byId("question").textContent = question ?? controls.question;
  byId("choices").replaceChildren(controls.node);
  byId("add-name").hidden = !task.may_add;
  byId("add-name").textContent = `None of these: add a ${task.noun}`;
  byId("unsure").firstChild.hidden = !isFree("?", task.names);
  byId("drop").firstChild.hidden = task.names.includes("#");
  draw();
}

export const stepsInPanel = () => panel?.controls.steps;

export function hidePanel() {
  panel = null;
  byId("answer").hidden = true;
}

/** The answer for which a sign stands, if it is no class. */
function answerOfSign(sign) {
  if (panel.task.names.includes(sign)) return null;
  if (sign === "?") return UNSURE;
  if (sign === "#") return DROP;
  return sign === "=" ? panel.item.to_keep : null;
}

function draw() {
  if (!panel) return;
  const isSign = answerOfSign(typedText()) !== null;
  if (isSign) noteBesideBox({ "?": "Enter: unsure", "#": "Enter: drop", "=": "Enter: keep the given label" }[typedText()]);
  else panel.controls.draw();
}

/** Whether the key was used. Any other letter goes to the box, and while that has the focus, every key does. */
export function pressInPanel(key) {
  if (!panel) return false;
  if (key === "Escape") {
    clearBox();
    return true;
  }
  const sign = key === "Enter" ? typedText() : key;
  // A text may well begin with "#", so that sign waits for Enter.
  const actsAtOnce = key !== "#" && document.activeElement !== box && !typedText() && isFree(key, panel.task.names);
  if ((key === "Enter" || actsAtOnce) && answerOfSign(sign) !== null) {
    panel.give(answerOfSign(sign));
    return true;
  }
  if (panel.controls.press(key)) return true;
  const isLetter = ([...key].length === 1 && key !== " ") || key === "Dead" || key === "Process";
  if (isLetter) box.focus(); // the browser then types it there
  return false;
}

box.addEventListener("input", draw);
byId("unsure").addEventListener("click", once(() => panel.give(UNSURE)));
byId("drop").addEventListener("click", once(() => panel.give(DROP)));
byId("add-name").addEventListener("click", () => panel.controls.picker.startAdding());
