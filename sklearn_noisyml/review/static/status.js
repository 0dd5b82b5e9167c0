// Shows how far the review has come. All figures and sentences are the server's.
import { byId, setParagraphs, setText } from "./dom.js";

export function showStatus(status) {
  setText(byId("title"), status.title);
  setText(byId("n-answered"), status.n_answered.toLocaleString("en"));
  Object.assign(byId("progress"), { max: status.n_least || 1, value: status.n_checked });
  byId("progress").hidden = status.n_checked >= status.n_least;
  setText(byId("recent"), status.recent_checks.join(" "));
  setText(byId("advice"), status.advice);
  byId("advice").classList.toggle("stop", status.should_stop);
  byId("share-section").hidden = !status.how_many_wrong.length;
  setParagraphs(byId("share"), status.how_many_wrong);
  setParagraphs(byId("remarks"), status.remarks, "notice warning");
  const learnt = status.n_answered ? "The model has learnt from all your answers." : "";
  setText(byId("learning"), status.is_learning ? "The model is learning from your answers. You need not wait." : learnt);
  byId("range").hidden = !status.share;
  if (status.share) showRange(status.share);
}

function showRange({ estimate, low, high }) {
  const end = [0.1, 0.25, 0.5, 1].find((limit) => high <= limit);
  const at = (share) => `${(100 * share) / end}%`;
  Object.assign(byId("interval").style, { left: at(low), width: at(high - low) });
  byId("estimate").style.left = at(estimate);
  setText(byId("range-end"), `${100 * end}%`);
}
