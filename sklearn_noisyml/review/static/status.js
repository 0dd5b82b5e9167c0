// Shows where the review stands. All figures and sentences are the server's.
import { get, NoReply, post } from "./api.js";
import { openDialog } from "./dialog.js";
import { byId, counted, once, paragraphs, setText } from "./dom.js";
import { act, showError } from "./pace.js";

let status = null;
let nAsked = 0; // replies may overtake one another

/** Resolves to the new status, or to null if there is none. */
export async function refreshStatus() {
  nAsked += 1;
  const turn = nAsked;
  try {
    const reply = await get("status");
    if (turn !== nAsked) return null;
    status = reply;
  } catch (error) {
    if (byId("error").hidden) showError(error.message);
    return null;
  }
  if (byId("error").textContent === new NoReply().message) showError("");
  draw();
  return status;
}

function draw() {
  setText(byId("title"), status.title);
  setText(byId("errors-left"), status.headline);
  setText(byId("so-far"), status.so_far);
  setText(byId("advice"), status.advice);
  setText(byId("n-answered"), status.n_answered.toLocaleString("en"));
  byId("status").classList.toggle("done", status.is_done);
  byId("status").classList.toggle("learning", status.is_learning);
  byId("show-conflicts").hidden = !status.n_conflicts;
  setText(byId("show-conflicts"), counted(status.n_conflicts, "conflict"));
  byId("redo").hidden = !status.can_redo;
  byId("corrections").hidden = !status.offer;
  setText(byId("offer"), status.offer);
  setText(byId("apply"), status.is_applied ? "Take the corrections back" : "Accept the corrections");
  if (byId("remarks").textContent !== status.remarks.join("")) {
    byId("remarks").replaceChildren(...paragraphs(status.remarks, "notice warning"));
  }
  byId("range").hidden = !status.errors_left;
  if (status.errors_left) drawRange(status.errors_left, status.target);
}

function drawRange({ estimate, low, high }, target) {
  const end = [0.1, 0.25, 0.5, 1].find((limit) => Math.max(high, target ?? 0) <= limit);
  const at = (share) => `${(100 * share) / end}%`;
  Object.assign(byId("interval").style, { left: at(low), width: at(high - low) });
  byId("estimate").style.left = at(estimate);
  byId("target").hidden = target === null;
  byId("target").style.left = at(target);
  setText(byId("range-end"), `${100 * end}%`);
}

function switchCorrections() {
  const apply = !status.is_applied;
  act(async () => {
    await post("corrections", { apply });
    await refreshStatus();
  });
}

byId("apply").addEventListener("click", once(switchCorrections));
byId("show-details").addEventListener("click", () => openDialog("Where the review stands", paragraphs(status.details)));
