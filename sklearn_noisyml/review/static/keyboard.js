// Gives each key to the part of the page that it is meant for.
import { box, typedText } from "./box.js";
import { isDialogOpen } from "./dialog.js";
import { confirmGrid, move, redo, shownGrid, undo } from "./flow.js";
import { pressInPanel } from "./panel.js";

const MAY_REPEAT = ["ArrowUp", "ArrowDown", "PageUp", "PageDown", "Backspace", "Delete", "Tab"];

/** On a keyboard without Latin letters, the key's place tells which letter a shortcut means. */
function letterOf({ key, code }) {
  return /^[ -~]$/.test(key) ? key.toLowerCase() : code.replace("Key", "").toLowerCase();
}

function pressWithControl(event) {
  if (typedText()) return false; // the browser then undoes the typing
  const letter = letterOf(event);
  if (letter === "z" && !event.shiftKey) undo();
  else if (letter === "z" || (letter === "y" && event.ctrlKey)) redo();
  else return false;
  return true;
}

/** Whether the key was used. What counts is the sign that it types, whether that takes Shift or AltGr. */
function press(event) {
  const { key, target } = event;
  if ((event.ctrlKey || event.metaKey) && !event.altKey) return pressWithControl(event);
  // Alt with a letter, a digit or an arrow belongs to the browser. With Alt, some keyboards type signs.
  if (event.altKey && !event.getModifierState("AltGraph") && /^\w/.test(key)) return false;
  if (key === "Enter" && target.matches("button, a")) return false;
  if (pressInPanel(key)) return true;
  if (shownGrid()) {
    if (key !== "Enter") return shownGrid().moveFocus(key);
    confirmGrid();
    return true;
  }
  const step = { ArrowLeft: 1, ArrowRight: -1 }[key];
  if (!step || typedText()) return false;
  move(step);
  return true;
}

export function listenToKeys() {
  document.addEventListener("keydown", (event) => {
    const isInOtherField = event.target !== box && event.target.matches("input:not([type=checkbox]), select");
    if (isInOtherField || isDialogOpen() || event.isComposing) return;
    const isHeld = event.repeat && !MAY_REPEAT.includes(event.key);
    if (isHeld || press(event)) event.preventDefault();
  });
  // A clicked button would keep the focus, and Enter would then press it again instead of saving.
  document.addEventListener("mousedown", (event) => {
    if (!event.target.closest("button") || event.target.closest("form")) return;
    event.preventDefault();
    document.activeElement.blur();
  });
}
