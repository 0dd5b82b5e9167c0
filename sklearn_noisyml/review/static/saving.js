// Saves answers, and says truly what became of them.
import { NoReply, post } from "./api.js";
import { clearBox, setTyped, typedText } from "./box.js";
import { byId, setNotice } from "./dom.js";

export function showOutcome({ message, conflicts = [] }) {
  byId("saved").textContent = message;
  setNotice(byId("conflict"), conflicts.join(" "));
}

/** Resolves once the answers, by their items' keys, are on the disk. */
export async function saveAnswers(answers) {
  const typed = typedText();
  clearBox(); // now, since what is typed from here on is meant for the next item
  showOutcome({ message: "" });
  try {
    showOutcome(await post("answers", { answers }));
  } catch (error) {
    if (!typedText() && !error.isGone) setTyped(typed);
    const unknown = "It is not known whether this answer was saved, and giving it again does no harm.";
    const fate = error instanceof NoReply ? unknown : "This answer was not saved.";
    error.message = `${fate} ${error.message}`;
    throw error;
  }
}
