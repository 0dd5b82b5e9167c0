// The one box into which everything is typed. It outlasts the items, so no letter is lost between two of them.
import { byId, setText } from "./dom.js";

export const box = byId("typed");

export const typedText = () => box.value.trim();

export function setTyped(text) {
  box.value = text;
  box.dispatchEvent(new Event("input"));
}

/** Empties the box, and gives the keys back to the buttons. */
export function clearBox() {
  box.blur();
  setTyped("");
}

export function labelBox(text) {
  box.placeholder = text;
  box.setAttribute("aria-label", text);
}

/** Says something about what is typed, right beside it. */
export function noteBesideBox(text, isRefusal = false) {
  setText(byId("typed-note"), text);
  box.setAttribute("aria-invalid", isRefusal);
}
