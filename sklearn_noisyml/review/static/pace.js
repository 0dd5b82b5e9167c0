// Runs one action at a time, and lets an answer through only once its item could be seen.
import { byId, setNotice } from "./dom.js";
import { askForName, reviewer } from "./reviewer.js";

const TIME_TO_SEE = 250; // milliseconds

let actions = Promise.resolve();
let nWaiting = 0;
let appearing = null; // what is on its way to the screen

const isBusy = () => nWaiting > 0 || appearing !== null;
const showBusy = () => document.body.setAttribute("aria-busy", isBusy());

export const showError = (text) => setNotice(byId("error"), text);
export const showHint = (text) => setNotice(byId("hint"), text);

/** Runs the action after those that are under way, and shows its error if it fails. */
export function act(action) {
  nWaiting += 1;
  showBusy();
  actions = actions.then(async () => {
    showError("");
    showHint("");
    try {
      await action();
    } catch (error) {
      showError(error.message);
    }
    nWaiting -= 1;
    showBusy();
    document.dispatchEvent(new Event("acted"));
  });
  return actions;
}

/** Holds answers back until the node's pictures have appeared, and a person has had time to notice. */
export async function letBeSeen(node) {
  const own = Symbol();
  appearing = own;
  showBusy();
  await Promise.allSettled([...node.querySelectorAll("img")].map((picture) => picture.decode()));
  await new Promise((resolve) => setTimeout(resolve, TIME_TO_SEE));
  if (appearing === own) appearing = null;
  showBusy();
}

/** Whether an answer may be given now. If not, the page says why. */
export function mayAnswer() {
  if (!reviewer()) {
    showHint("Give your name first. It goes into the record with your answers.");
    askForName();
    return false;
  }
  showHint(isBusy() ? "That came before the item could be seen, so it was not taken as an answer." : "");
  return !isBusy();
}
