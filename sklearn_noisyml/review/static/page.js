// Connects the page's parts, and starts it.
import { openDialog } from "./dialog.js";
import { byId, once, setNotice } from "./dom.js";
import { onFilterChange } from "./filters.js";
import {
  confirmGrid,
  hasUnsavedAnswers,
  isOutdated,
  mayLeave,
  move,
  redo,
  shownGrid,
  startAfresh,
  switchTo,
  turnPage,
  undo,
} from "./flow.js";
import { listenToKeys } from "./keyboard.js";
import { showHint } from "./pace.js";
import { saveResults } from "./results.js";
import { setUpReviewer } from "./reviewer.js";
import { refreshStatus } from "./status.js";

const POLL = 2_000; // milliseconds
const POLL_WHILE_LEARNING = 300;

const clicks = {
  "view-single": () => switchTo("single"),
  "view-grid": () => switchTo("grid"),
  "view-browse": () => switchTo("browse"),
  "view-classes": () => switchTo("classes"),
  "show-conflicts": () => switchTo("browse", { answer: "conflict" }),
  "show-help": () => openDialog("How this works", [byId("help").content.cloneNode(true)]),
  "save-results": () => mayLeave() && saveResults(),
  "pick-all": () => shownGrid().pickAll(),
  "previous-page": () => turnPage(-1),
  "next-page": () => turnPage(1),
  hint: () => showHint(""),
  conflict: () => setNotice(byId("conflict"), ""),
  confirm: once(confirmGrid),
  undo,
  redo,
  back: () => move(1),
  forward: () => move(-1),
};
for (const [id, click] of Object.entries(clicks)) byId(id).addEventListener("click", click);
onFilterChange(() => turnPage(0));
listenToKeys();
window.addEventListener("beforeunload", (event) => {
  if (hasUnsavedAnswers()) event.preventDefault(); // the browser then asks
});

let timer;
let followed = null; // the last change elsewhere for which the items were fetched, lest a failure repeat itself

async function followStatus() {
  const status = await refreshStatus();
  const change = status && `${status.run} ${status.n_answered}`;
  if (status && isOutdated(status) && change !== followed) {
    followed = change;
    await startAfresh();
    showHint("The project has changed, and the page now shows it as it is.");
  }
  clearTimeout(timer);
  timer = setTimeout(followStatus, status?.is_learning ? POLL_WHILE_LEARNING : POLL);
}

document.addEventListener("acted", followStatus);
setUpReviewer(startAfresh);
startAfresh();
